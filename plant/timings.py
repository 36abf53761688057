"""How long things take. Each process counts in memory, and adds that to the database now and then.

So any web server can give the figures of all processes on all hosts, and none is lost to a restart.
"""

import threading
import time
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress

from django.db import Error, connection, transaction
from django.db.models import F

from plant.models import Timing

BOUNDS_S = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800)
SHARE_EVERY_S = 15

Bar = tuple[str, str, int]

_lock = threading.Lock()
_unshared: dict[Bar, tuple[int, float]] = defaultdict(lambda: (0, 0.0))  # count and total


def observe(name: str, label: str, seconds: float) -> None:
    seconds = max(seconds, 0)  # two hosts' clocks differ
    _add((name, label, bisect_left(BOUNDS_S, seconds)), 1, seconds)


def share() -> None:
    """What cannot be written now waits for the next time."""
    with _lock:
        taken = sorted(_unshared.items())  # in one order, so that two processes cannot deadlock
        _unshared.clear()
    try:
        if taken:
            _write(taken)
    except Error:
        for bar, (count, total_s) in taken:
            _add(bar, count, total_s)


def keep_sharing() -> None:
    def run() -> None:
        while True:
            time.sleep(SHARE_EVERY_S)
            share()
            with suppress(Error):
                connection.close()

    threading.Thread(target=run, name="timings", daemon=True).start()


def _add(bar: Bar, count: int, total_s: float) -> None:
    with _lock:
        so_far = _unshared[bar]
        _unshared[bar] = so_far[0] + count, so_far[1] + total_s


@transaction.atomic
def _write(bars: list[tuple[Bar, tuple[int, float]]]) -> None:
    for (name, label, bucket), (count, total_s) in bars:
        row, _new = Timing.objects.get_or_create(name=name, label=label, bucket=bucket)
        Timing.objects.filter(id=row.id).update(
            count=F("count") + count, total_s=F("total_s") + total_s
        )
