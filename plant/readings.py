"""Taking a feed's readings in."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.results import iso
from ml_core.tables.table import US, Table, merge
from plant import blocks, channels, jobs, machines
from plant.captures import CLOCK_TOLERANCE, EARLIEST
from plant.models import Arrival, Machine

SCORE, SCORE_IMPORTED = "score.readings", "score.imported"
MOST_CHANNELS = 0.75  # a request with a smaller share of them waits a while for the others
MIN_WAIT_S, MAX_WAIT_S = 15, 300
MOST_LAG_S = 300  # of a channel's `fed_to_s`; well short of the silence that ends the wait for it
RUN_GAP_S, MOST_RUNS = 3600, 100
MINUTE_ROWS = 600  # a block with more is not rewritten to take in the next request


def receive(machine: Machine, table: Table) -> None:
    """Store rows and owe them their verdicts. Late and repeated ones are harmless."""
    table = merge([table])
    if not len(table):
        return
    check_clock(table.span)
    with transaction.atomic():
        machines.require_in_service(machines.lock(machine.id))
        names, partial = _note_channels(machine, table)
        _append(machine, replace(table, channels=names, units={}))
        owe(machine, *_runs(table), partial=partial)


def check_clock(span: Span) -> None:
    latest_s = (timezone.now() + CLOCK_TOLERANCE).timestamp()
    for time_s in span:
        if not EARLIEST.timestamp() <= time_s <= latest_s:
            raise Refusal(
                _("nothing can have been read at %(time)s; check the clock and the time zone")
                % {"time": iso(time_s)}
            )


def owe(machine: Machine, *spans: Span, imported: bool = False, partial: bool = False) -> None:
    # A sender of longer batches takes longer to go through its channels.
    wait_s = min(max((spans[-1][1] - spans[-1][0]) / 5, MIN_WAIT_S), MAX_WAIT_S)
    until = timezone.now() + timedelta(seconds=wait_s) if partial else None
    Arrival.objects.bulk_create(
        Arrival(machine=machine, start_s=a, end_s=b, imported=imported, awaits_others_until=until)
        for a, b in spans
    )
    wake(machine.id, imported=imported)


def wake(*machine_ids: int, imported: bool = False) -> None:
    jobs.enqueue(SCORE_IMPORTED if imported else SCORE, *machine_ids, backlog=imported)


def stop_waiting() -> None:
    """Have readings judged whose other channels have not come."""
    waited = Arrival.objects.filter(awaits_others_until__lt=timezone.now())
    if machine_ids := set(waited.values_list("machine", flat=True)):
        with transaction.atomic():
            waited.filter(machine__in=machine_ids).update(awaits_others_until=None)
            wake(*machine_ids)


def _note_channels(machine: Machine, table: Table) -> tuple[tuple[str, ...], bool]:
    """Gives the machine's spelling of them, and whether others may follow in their own requests."""
    rows = machine.channels.values_list("name", "key", "unit", "fed_to_s", "held", named=True)
    known, names, end_s = {row.name: row for row in rows}, table.channels, table.span[1]
    units = {name: table.units.get(name, "") for name in names}
    if not all(name in known and unit in ("", known[name].unit) for name, unit in units.items()):
        names = tuple(channels.enrol(machine, units))
        known = {row.name: row for row in rows.all()}

    partial = len(names) < MOST_CHANNELS * len(known)
    # The arrival of a whole request says how far its channels have come, so they can lag.
    due_s = end_s if partial else end_s - MOST_LAG_S
    if behind := [
        row.key
        for row in map(known.__getitem__, names)
        if row.fed_to_s < (due_s if row.held == (row.key in table.held) else end_s)
    ]:
        held = Q(key__in=table.held) if table.held else False
        machine.channels.filter(key__in=behind).update(fed_to_s=end_s, held=held)
    return names, partial


def _runs(table: Table) -> list[Span]:
    """Cut at its longest gaps, so that a value from a month ago owes only its own beat."""
    gaps_us = np.diff(table.times_us)
    longest = np.argsort(gaps_us)[-MOST_RUNS:]
    cuts = np.sort(longest[gaps_us[longest] > RUN_GAP_S * US]) + 1
    return [(int(run[0]) / US, int(run[-1]) / US) for run in np.split(table.times_us, cuts)]


def _append(machine: Machine, table: Table) -> None:
    last = machine.blocks.filter(file="").last()
    minute = [time_s // 60 for time_s in table.span]
    if last and last.rows < MINUTE_ROWS and minute == [last.start_s // 60, last.end_s // 60]:
        block = blocks.loose(merge([blocks.read(last), table]))
        block.id = last.id
    else:
        block = blocks.loose(table)
    block.machine = machine
    block.save()
