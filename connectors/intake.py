"""Emptying the inbox into `plant.readings.receive`, a machine at a time.

A machine's rows commit together with its place in the inbox, so a crash repeats and loses nothing.
"""

import logging
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from django.db import InterfaceError, InternalError, OperationalError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from connectors import inbox
from connectors.models import Intake
from connectors.rows import Assembly, Row
from connectors.samples import Item, Sample, channel_key, name_and_unit, unpacked
from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.tables.table import US, Table
from plant import channels, events, machines, readings
from plant.stored import PIECE_CELLS

ROUND_S = 1.0
REST = 3.0  # times the work on each machine: others need the database and the interpreter too
GIVING_WAY_S = 20  # in one sweep at most
SAME_BURST_S = 60
IDLE_S = 10  # of seconds that gave no row, before it is saved that they are done

log = logging.getLogger(__name__)


def run() -> None:
    while True:
        began_s = time.monotonic()
        sweep(rest=REST)
        time.sleep(max(began_s + ROUND_S - time.monotonic(), 0))


def sweep(*, rest: float = 0) -> None:
    batches, now_s = inbox.oldest()
    if batches and now_s == batches[-1].at_s:  # more is waiting
        rest = 0
    busy = Intake.objects.filter(busy=True).values_list("machine", flat=True)
    news: dict[int, list[tuple[int, Item]]] = {machine_id: [] for machine_id in busy}
    for batch in batches:
        for item in map(unpacked, batch.items):
            if isinstance(item, Sample):
                news.setdefault(item.machine_id, []).append((batch.id, item))
            else:  # it can matter only to a machine that has had samples
                for machine_id in news.keys() & {item.machine_id} if item.machine_id else news:
                    news[machine_id].append((batch.id, item))
    yields_until_s = time.monotonic() + GIVING_WAY_S
    for machine_id, items in news.items():
        inbox.keeping_up.wait(yields_until_s - time.monotonic())
        began_s = time.thread_time()
        try:
            _turn(machine_id, items, now_s)
        except (OperationalError, InterfaceError, InternalError, MemoryError):
            raise  # no fault of these readings, so they wait in the inbox for the next run
        except Exception:  # it would fail again after every restart, and block all other machines
            log.exception("The readings of machine %d could not be made into rows", machine_id)
            _give_up(machine_id, [item for _batch_id, item in items])
        time.sleep(rest * (time.thread_time() - began_s))
    inbox.discard(batches)


def _turn(machine_id: int, items: Sequence[tuple[int, Item]], now_s: float) -> None:
    intake = Intake.objects.filter(machine=machine_id).first() or Intake(machine_id=machine_id)
    assembly = Assembly.load(intake.assembly)
    fresh = [item for batch_id, item in items if batch_id > intake.taken_to]
    held = set(assembly.holds).union(*(_held(item) for item in [*assembly.waiting, *fresh]))
    pending = bool(fresh or assembly.waiting) or now_s - assembly.turned_s > IDLE_S
    if not (rows := assembly.turn(fresh, now_s)) and not pending:
        return
    with transaction.atomic():
        for label in _store(intake, rows, held) if rows else ():
            assembly.holds.pop(label, None)
        if assembly.clock.estimates:
            _note_estimates(intake, assembly.clock.estimates)
        intake.taken_to = max(intake.taken_to, items[-1][0] if items else 0)
        intake.assembly, intake.busy = assembly.saved(), bool(assembly.waiting or assembly.holds)
        intake.save()


def _give_up(machine_id: int, items: Sequence[Item]) -> None:
    intake = Intake.objects.get_or_create(machine_id=machine_id)[0]
    count = sum(len(item.values) for item in items if isinstance(item, Sample))
    _note_refusal(intake, _("Harken failed to store them. Its log says why."), count)
    intake.assembly, intake.busy = {}, False
    intake.save()


def _held(item: Item) -> Collection[str]:
    return item.values if isinstance(item, Sample) and item.tags else ()


def _store(intake: Intake, rows: Sequence[Row], held: Collection[str]) -> Collection[str]:
    """Gives the channels that were refused. The others are stored all the same."""
    machine = machines.lock(intake.machine_id)
    counts = Counter(label for _s, values in rows for label in values)
    objections = channels.objections(machine, map(name_and_unit, counts))
    refused = {n: why for n in counts if (why := objections.get(name_and_unit(n)))}
    try:
        for table in _tables(rows, [label for label in counts if label not in refused], held):
            readings.receive(machine, table)
    except Refusal as refusal:
        refused = dict.fromkeys(counts, str(refusal))
    if refused:
        _note_refusal(intake, next(iter(refused.values())), sum(map(counts.__getitem__, refused)))
    return refused


def _tables(rows: Sequence[Row], labels: Sequence[str], held: Collection[str]) -> Iterator[Table]:
    named = {label: name_and_unit(label) for label in labels}
    names = {canonical(name): name for name, _unit in named.values()}
    keys = {key: place for place, key in enumerate(names)}
    places = {label: keys[channel_key(label)] for label in labels}
    units = {names[canonical(name)]: unit for name, unit in named.values() if unit}
    holding = frozenset(channel_key(label) for label in held if label in named)
    size = PIECE_CELLS // (len(keys) + 1)
    for first in range(0, len(rows) if keys else 0, size):
        piece = rows[first : first + size]
        cells = np.full((len(piece), len(keys) + 1), np.nan)  # the last takes what was refused
        numbers = np.repeat(np.arange(len(piece)), [len(values) for _s, values in piece])
        columns = [places.get(label, -1) for _s, values in piece for label in values]
        cells[numbers, columns] = [value for _s, values in piece for value in values.values()]
        times_us = np.round(np.array([time_s for time_s, _values in piece]) * US).astype(np.int64)
        yield Table(times_us, tuple(names.values()), cells[:, :-1], units, held=holding)


def _note_refusal(intake: Intake, why: str, count: int) -> None:
    intake.refusal, intake.refused, intake.refused_at = why, intake.refused + count, timezone.now()
    events.publish(events.Topic.CONNECTION, 0)


def _note_estimates(intake: Intake, times_s: Sequence[float]) -> None:
    if min(times_s) > intake.estimated_to_s + SAME_BURST_S:
        intake.estimated, intake.estimated_from_s = 0, min(times_s)
    intake.estimated += len(times_s)
    intake.estimated_from_s = min(intake.estimated_from_s, *times_s)
    intake.estimated_to_s = max(intake.estimated_to_s, *times_s)
    events.publish(events.Topic.CONNECTION, 0)
