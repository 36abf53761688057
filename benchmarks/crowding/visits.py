"""Timing every address that can be read, and every errand that changes something."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from multiprocessing import get_context

from django.db import connection, transaction

from benchmarks.crowding import addresses, errands
from benchmarks.crowding.timings import Timing
from benchmarks.crowding.visitor import Visitor
from detection.models import Alarm, Prediction
from feedback.models import Label
from plant import workers
from plant.models import AuditEntry, Capture, Machine

REPEATS, PATIENCE_S = 3, 1  # a slow one is repeated less
COUNTED = {
    "machines": Machine,
    "alarms": Alarm,
    "labels": Label,
    "clips and photos": Capture,
    "stored predictions": Prediction,
    "audit entries": AuditEntry,
}

Trip = Callable[[], object]
_trips: list[tuple[Trip, int]] = []  # with their repeats; a forked process finds them here
_visitors: list[Visitor] = []


def time_all(pattern: str, restarting: bool) -> tuple[dict[str, int], dict[str, Timing]]:
    """When `restarting`, each trip has a copy of this process, which has answered nothing yet."""
    import_module("harken.asgi")  # which readies this process as it does the web server's
    _visitors[:] = Visitor("admin"), Visitor("operator")
    _trips[:] = [trip for name, *trip in _all(*_visitors) if re.search(pattern, name)]  # type: ignore[misc]
    sizes = {name: model._default_manager.count() for name, model in COUNTED.items()}
    connection.close()
    with get_context("fork").Pool(1, maxtasksperchild=1 if restarting else None) as pool:
        timings = pool.imap(_take, range(len(_trips)))
        return sizes, {name: timing for some in timings for name, timing in some.items()}


def _all(admin: Visitor, operator: Visitor) -> Iterator[tuple[str, Trip, int]]:
    for url, note in addresses.readable():
        yield url, partial(admin.get, url, note), REPEATS
    for url in addresses.DOWNLOADS:
        yield url, partial(admin.get, url, "whole", whole=True), 0
    for errand in errands.ALL:
        yield errand.__name__, partial(_undone, errand, admin, operator), REPEATS


def _undone(errand: Callable[..., object], *visitors: Visitor) -> None:
    """So that it can be repeated. Its times lack the commit, which is one write to the disk."""
    with transaction.atomic():
        errand(*visitors)
        transaction.set_rollback(True)


def _take(number: int) -> dict[str, Timing]:
    workers.beat(workers.QUEUES)
    trip, repeats = _trips[number]
    for visitor in _visitors:
        visitor.visits.clear()
    trip()
    until = time.monotonic() + PATIENCE_S
    for _repeat in range(repeats):
        trip()
        if time.monotonic() > until:
            break
    return {name: Timing.of(v) for visitor in _visitors for name, v in visitor.visits.items()}
