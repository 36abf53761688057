"""Taking a feed's readings in, and packing them away."""

from dataclasses import replace
from datetime import timedelta
from itertools import accumulate, takewhile

from django.conf import settings
from django.db import transaction
from django.db.models import Min, Q, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.results import iso
from ml_core.tables.table import Table, merge
from plant import blocks, channels, jobs, machines
from plant.captures import CLOCK_TOLERANCE, EARLIEST
from plant.models import Arrival, Block, Machine
from plant.stored import PIECE_CELLS

SCORE, SCORE_IMPORTED, COMPACT = "score.readings", "score.imported", "train.compact"
MINUTE_ROWS = 600  # a block with more is not rewritten to take in the next request
FILE_ROWS, FILE_AFTER = 3600, timedelta(days=1)  # an hour at 1 Hz, or a slow feed's day


def receive(machine: Machine, table: Table) -> None:
    """Store rows and owe them their verdicts. Late and repeated ones are harmless."""
    table = merge([table])
    if not len(table):
        return
    check_clock(table.span)
    with transaction.atomic():
        machines.lock(machine.id)
        names = channels.enrol(machine, {n: table.units.get(n, "") for n in table.channels})
        _append(machine, replace(table, channels=tuple(names), units={}))
        owe(machine, table.span)


def check_clock(span: Span) -> None:
    latest_s = (timezone.now() + CLOCK_TOLERANCE).timestamp()
    for time_s in span:
        if not EARLIEST.timestamp() <= time_s <= latest_s:
            raise Refusal(
                _("nothing can have been read at %(time)s; check the clock and the time zone")
                % {"time": iso(time_s)}
            )


def owe(machine: Machine, span: Span, *, imported: bool = False) -> None:
    Arrival.objects.create(machine=machine, start_s=span[0], end_s=span[1], imported=imported)
    jobs.enqueue(SCORE_IMPORTED if imported else SCORE, machine.id, backlog=imported)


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
    due = sized.filter(Q(total__gte=FILE_ROWS) | Q(since__lt=timezone.now() - FILE_AFTER))
    jobs.enqueue(COMPACT, *due.values_list("machine", flat=True), backlog=True)


@transaction.atomic
def compact(machine_id: int) -> None:
    """Put a machine's oldest loose blocks in one file, which takes the place of the last."""
    loose = machines.lock(machine_id).blocks.filter(file="")
    sizes = list(loose.values_list("id", "rows", "channels"))
    before = accumulate((rows * len(names) for _id, rows, names in sizes), initial=0)
    if not (taken := sizes[: len(list(takewhile(PIECE_CELLS.__gt__, before)))]):
        return
    parts = list(loose.filter(id__lte=taken[-1][0]))
    folder = settings.READINGS_DIR / f"machine-{machine_id}"
    block = blocks.filed(merge(map(blocks.read, parts)), folder)
    block.id, block.machine_id, block.received_at = parts[-1].id, machine_id, parts[-1].received_at
    loose.filter(id__lt=block.id).delete()
    block.save()
