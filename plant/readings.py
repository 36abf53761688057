"""Taking a feed's readings in, and packing them away."""

from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, takewhile

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Min, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.results import iso
from ml_core.tables.table import US, Table, merge
from plant import blocks, channels, jobs, machines
from plant.captures import CLOCK_TOLERANCE, EARLIEST
from plant.models import Arrival, Block, Machine
from plant.stored import PIECE_CELLS

SCORE, SCORE_IMPORTED, COMPACT = "score.readings", "score.imported", "train.compact"
MOST_CHANNELS = 0.75  # a request with a smaller share of them waits a while for the others
MIN_WAIT_S, MAX_WAIT_S = 15, 300
RUN_GAP_S, MOST_RUNS = 3600, 100
MINUTE_ROWS = 600  # a block with more is not rewritten to take in the next request
FILE_ROWS, FILE_AFTER = 3600, timedelta(days=1)  # an hour at 1 Hz, or a slow feed's day
RECENT_ROWS = 1800  # stay loose in a fast feed, since each of its verdicts reads them again


def receive(machine: Machine, table: Table) -> None:
    """Store rows and owe them their verdicts. Late and repeated ones are harmless."""
    table = merge([table])
    if not len(table):
        return
    check_clock(table.span)
    with transaction.atomic():
        machines.require_in_service(machines.lock(machine.id))
        names = channels.enrol(machine, {n: table.units.get(n, "") for n in table.channels})
        _append(machine, replace(table, channels=tuple(names), units={}))
        count = machine.channels.count()
        fed = machine.channels.filter(fed_to_s__lt=table.span[1])
        fed = fed.filter(name__in=names) if len(names) < count else fed
        fed.update(fed_to_s=table.span[1], held=Q(key__in=table.held) if table.held else False)
        partial = len(names) < MOST_CHANNELS * count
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


def find_work() -> None:
    """Queue the machines whose loose blocks are worth a file."""
    loose = Block.objects.filter(file="").order_by().values("machine")
    sized = loose.annotate(total=Sum("rows"), since=Min("received_at"))
    due = sized.filter(
        Q(total__gte=FILE_ROWS + RECENT_ROWS) | Q(since__lt=timezone.now() - FILE_AFTER)
    )
    jobs.enqueue(COMPACT, *due.values_list("machine", flat=True), backlog=True)


@transaction.atomic
def compact(machine_id: int) -> None:
    """Put a machine's oldest loose blocks in one file, which takes the place of the last."""
    stored = machines.lock(machine_id).blocks
    loose = stored.filter(file="")
    imported = stored.filter(origin__isnull=False, id__gt=loose.values("id")[:1])
    if between := imported.values_list("id", flat=True).first():
        loose = loose.filter(id__lt=between)  # what the import overrode must stay beneath it
    sizes = list(loose.values_list("id", "rows", "channels"))
    if (total := sum(rows for _id, rows, _names in sizes)) >= FILE_ROWS + RECENT_ROWS:
        older = accumulate((rows for _id, rows, _names in sizes), initial=0)
        sizes = sizes[: len(list(takewhile((total - RECENT_ROWS).__gt__, older)))]
    before = accumulate((rows * len(names) for _id, rows, names in sizes), initial=0)
    if not (taken := sizes[: len(list(takewhile(PIECE_CELLS.__gt__, before)))]):
        return
    parts = list(loose.filter(id__lte=taken[-1][0]))
    folder = settings.READINGS_DIR / f"machine-{machine_id}"
    block = blocks.filed(merge(map(blocks.read, parts)), folder)
    block.id, block.machine_id, block.received_at = parts[-1].id, machine_id, parts[-1].received_at
    loose.filter(id__lt=block.id).delete()
    block.save()
