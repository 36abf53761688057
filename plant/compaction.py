"""Packing a feed's loose blocks into Parquet files."""

from datetime import timedelta
from itertools import accumulate, takewhile

from django.conf import settings
from django.db import transaction
from django.db.models import Min, Q, Sum
from django.utils import timezone

from ml_core.tables.table import merge
from plant import blocks, jobs, machines
from plant.models import Block
from plant.stored import PIECE_CELLS

COMPACT = "train.compact"
FILE_ROWS, FILE_AFTER = 3600, timedelta(days=1)  # an hour at 1 Hz, or a slow feed's day
RECENT_ROWS = 1800  # stay loose in a fast feed, since each of its verdicts reads them again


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
