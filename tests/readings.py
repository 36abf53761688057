"""Simulated readings, as tables, as files and as the API takes them."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd

from ml_core.results import iso
from ml_core.sensors import simulator
from ml_core.tables.table import US

VIBRATION, PRESSURE, SPEED = simulator.VIBRATION, simulator.PRESSURE, simulator.SPEED


class Clock:
    """Set as each test begins. The noise goes by the time from then, so it is the same each run."""

    now_s = 0

    @classmethod
    def set(cls):
        cls.now_s = int(time.time()) // 60 * 60


def ago(seconds):
    """A time that is on the edge of a beat."""
    return Clock.now_s - seconds


def pump(start_s, rows, speed=1.0, fault_start_s=None, **options):
    shift_s = Clock.now_s - 1_800_000_000
    onset_s = fault_start_s and fault_start_s - shift_s
    table = simulator.simulate(
        "pump", start_s - shift_s, rows, speed=speed, fault_start_s=onset_s, **options
    )
    return replace(table, times_us=table.times_us + shift_s * US)


def records(table):
    return [
        {"time": iso(t / US), **{n: v for n, v in zip(table.channels, row, strict=True) if v == v}}
        for t, row in zip(table.times_us.tolist(), table.values.tolist(), strict=True)
    ]


def write(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    header = [f"{n} [{table.units[n]}]" if n in table.units else n for n in table.channels]
    times = pd.Index(np.datetime_as_string(table.times_us.astype("M8[us]"), "s"), name="time")
    pd.DataFrame(table.values, times, header).to_csv(path)
    return path
