"""A table's way in: read into blocks of its own, then given to a machine or thrown away."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from django.db import transaction
from django.db.models import Max, Min, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.sensors import quality
from ml_core.tables.files import TableFile
from ml_core.tables.table import Table, merge
from plant import blocks, channels, events, files, jobs, people, readings
from plant.errors import Conflict
from plant.models import Block, Import, Machine, Role, User
from plant.stored import Stored

READ, SURVEY = "train.import", "train.survey"
READ_SHARE = 0.7  # of the progress bar; the rest is the survey
ABANDONED = timedelta(days=2)
Status = Import.Status


@transaction.atomic
def begin(draft: Import, upload: Path, *, by: User) -> Import:
    """Keep an uploaded file, and have a worker read it."""
    people.require(by, Role.ADMIN)
    draft.by = by
    draft.save()
    files.move(upload, draft.upload)
    jobs.enqueue(READ, draft.id)
    return draft


@transaction.atomic
def read_again(draft: Import, *, by: User, timezone: str, date_order: str) -> None:
    people.require(by, Role.ADMIN)
    move(draft, [Status.READY, Status.REFUSED], Status.READING)
    _update(draft, timezone=timezone, date_order=date_order, progress=0, error="", quality=None)
    jobs.enqueue(READ, draft.id)


def read_upload(import_id: int) -> None:
    if draft := Import.objects.filter(id=import_id, status=Status.READING).first():
        upload = files.local(draft.upload)
        stage(draft, upload, lambda share: _update(draft, progress=READ_SHARE * share))
        survey(draft.id)
        _update(draft, status=Status.READY)


def refuse(import_id: int, why: str) -> None:
    _update(Import(id=import_id), status=Status.REFUSED, error=why)


def stage(draft: Import, path: Path, progress: Callable[[float], None]) -> None:
    """Read a file into blocks that no machine has yet."""
    _clear(draft)
    file = TableFile(path, draft.timezone, draft.date_order or None, draft.name)
    columns: dict[str, list[str]] = {}
    for chunk, block in _written(file.chunks(progress), draft.folder):
        if not chunk.timed:
            raise Refusal(_("%(name)s: it has no column of times") % {"name": draft.name})
        for name in chunk.channels:
            column = columns.setdefault(canonical(name), [name, ""])
            column[1] = chunk.units.get(name, column[1])
        block.origin = draft
        block.save()
    if not columns:
        raise Refusal(_("%(name)s: it holds no readings") % {"name": draft.name})
    whole = draft.blocks.aggregate(rows=Sum("rows"), start_s=Min("start_s"), end_s=Max("end_s"))
    try:
        readings.check_clock((whole["start_s"], whole["end_s"]))
    except Refusal as refusal:
        raise Refusal(f"{draft.name}: {refusal}") from None
    _update(draft, **whole, units=list(columns.values()), notes=file.notes)


def _written(chunks: Iterable[Table], folder: Path) -> Iterator[tuple[Table, Block]]:
    """Each chunk with its file, which is written while the next chunk is read."""
    with ThreadPoolExecutor(1) as writer:
        writing: list[tuple[Table, Future[Block]]] = []
        for chunk in filter(len, chunks):
            done, writing = writing, [(chunk, writer.submit(blocks.filed, merge([chunk]), folder))]
            yield from ((table, block.result()) for table, block in done)
        yield from ((table, block.result()) for table, block in writing)


def survey(import_id: int) -> None:
    table = Import.objects.get(id=import_id)
    if table.quality is None and table.status != Status.UNDONE:
        found = asdict(quality.survey(Stored.of(table)))
        # A channel with no value has a range of NaN, which a database does not take as JSON.
        _update(table, quality=json.loads(json.dumps(found), parse_constant=lambda _nan: None))


def do_without_survey(import_id: int, why: str) -> None:
    table = Import.objects.get(id=import_id)
    note = _("Its quality could not be checked: %(why)s") % {"why": why}
    _update(table, quality={"channels": [], "suspects": []}, notes=[*table.notes, note])


def attach(draft: Import, machine: Machine, mapping: Mapping[str, tuple[str, str]] | None) -> None:
    """Give a machine what was read. The caller holds its lock.

    `mapping` has the channel and unit for each column that is wanted. By default all keep theirs.
    """
    if mapping is None:
        mapping = {name: (name, unit) for name, unit in draft.units}
    targets = [canonical(name) for name, _unit in mapping.values()]
    if not targets:
        raise Refusal(_("Choose at least one column."))
    if twice := [name for name, _unit in mapping.values() if targets.count(canonical(name)) > 1]:
        raise Refusal(_("Two columns cannot both be %(name)s.") % {"name": twice[0]})
    try:
        names = channels.enrol(machine, dict(mapping.values()))
    except Refusal as refusal:
        raise Refusal(f"{draft.name}: {refusal}") from None
    renamed = dict(zip(map(canonical, mapping), names, strict=True))
    for block in draft.blocks.defer("content"):
        block.machine, block.channels = machine, [renamed.get(canonical(n)) for n in block.channels]
        block.received_at = timezone.now()
        block.save(update_fields=["machine", "channels", "received_at"])
    if draft.quality and any(old != new for old, (new, _unit) in mapping.items()):
        draft.quality = None  # it speaks of the columns by their old names
    _update(draft, machine=machine, quality=draft.quality)
    if draft.quality is None:
        jobs.enqueue(SURVEY, draft.id, backlog=True)
    readings.owe(machine, draft.span, imported=True)
    files.discard(draft.upload)


def detach(done: Import) -> None:
    """Take its rows from the machine, with the channels that only it had and no one has set."""
    assert done.machine
    _clear(done)
    in_use = {
        name for names in done.machine.blocks.values_list("channels", flat=True) for name in names
    }
    plain = done.machine.channels.filter(context=False, low=None, high=None)
    plain.exclude(name__in=in_use - {None}).delete()


@transaction.atomic
def discard(draft: Import) -> None:
    """Throw away what never joined a machine."""
    if Import.objects.select_for_update().filter(id=draft.id, machine=None).first():
        _clear(draft)
        files.discard(draft.upload)
        Import.objects.filter(id=draft.id).delete()


def discard_abandoned() -> None:
    for draft in Import.objects.filter(machine=None, created_at__lt=timezone.now() - ABANDONED):
        discard(draft)


def move(table: Import, expected: list[Status], to: Status) -> None:
    won = Import.objects.filter(id=table.id, status__in=expected).update(status=to)
    table.refresh_from_db()
    if not won:
        raise Conflict(_("This import has changed meanwhile. Look again."))
    events.publish(events.Topic.IMPORT, table.id)


def _clear(table: Import) -> None:
    table.blocks.all().delete()
    files.discard(table.folder)


def _update(table: Import, **fields: object) -> None:
    Import.objects.filter(id=table.id).update(**fields)
    for name, value in fields.items():
        setattr(table, name, value)
    events.publish(events.Topic.IMPORT, table.id)
