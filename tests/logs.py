"""A simulated log of fan-1 over 60 days, and readings from that time."""

import numpy as np

from ml_core.results import iso
from ml_core.tables.table import US, Table
from tests.readings import ago

DAY = 86_400
EVENTS = [(5, "E1", "Seal leak"), (6, "E2", "Bearing hot"), (20, "I9", "Door"), (40, "E3", "Drip")]


def day(number):
    return ago((100 - number) * DAY)


def text(events=EVENTS, machine="F1"):
    rows = (
        f"{machine},{iso(day(n))},{iso(day(n) + 3600)},{code},{said}\n" for n, code, said in events
    )
    return "machine,start,end,code,description\n" + "".join(rows)


def history(first=0, last=60):
    """Even noise, in which nothing looks suspect."""
    times_us = np.arange(day(first), day(last), 1800) * US
    return Table(times_us, ("a", "b"), np.random.default_rng(0).uniform(5, 6, (len(times_us), 2)))
