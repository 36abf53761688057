"""A zipped folder of examples, which a worker unpacks and imports as `harken import` would."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from feedback.imports import importing, table_imports
from feedback.models import DatasetImport
from ml_core import archives, folders
from ml_core.errors import Refusal
from ml_core.examples import Example
from ml_core.results import Kind
from plant import events, files, jobs, names, people
from plant.models import Machine, Role, User
from plant.progress import paced

UNPACK = "train.unpack_dataset"
Status = DatasetImport.Status


def begin(path: Path, name: str, machine: str = "", *, by: User) -> DatasetImport:
    """`machine` is the name for a folder of a single machine. The file is taken from its place."""
    people.require(by, Role.ADMIN)
    with archives.opened(path, name) as archive:
        archives.require_room(archive.infolist(), settings.SCRATCH_DIR)
    with transaction.atomic():
        upload = DatasetImport.objects.create(name=name, machine_name=names.tidy(machine), by=by)
        files.move(path, upload.path)
        jobs.enqueue(UNPACK, upload.id, backlog=True)
        events.publish(events.Topic.IMPORT, 0)
    return upload


def unpack(upload_id: int) -> None:
    if not (upload := DatasetImport.objects.filter(id=upload_id, status=Status.QUEUED).first()):
        return
    with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        with archives.opened(files.local(upload.path), upload.name) as archive:
            archive.extractall(scratch)
        folder = _unwrapped(Path(scratch), upload.name)
        try:
            said, machines = _bring_in(_examples(folder, upload), upload)
        except Refusal as refusal:
            raise Refusal(str(refusal).replace(f"{folder}/", "")) from refusal
    upload.machines.set(machines)
    _end(upload_id, Status.DONE, said)


def refuse(upload_id: int, why: str) -> None:
    _end(upload_id, Status.FAILED, why)


def _unwrapped(folder: Path, archive: str) -> Path:
    """A folder that is zipped whole gives the archive its name, and is no machine."""
    tops = {file.relative_to(folder).parts[0] for file in folders.files_in(folder)}
    return folder / tops.pop() if tops == {Path(archive).stem} else folder


def _examples(folder: Path, upload: DatasetImport) -> list[Example]:
    examples = folders.scan(folder)
    named = {example.machine for example in examples}
    if not any(example.labels for example in examples):
        raise Refusal(_("No clip, photo or table in it lies directly in a folder named `normal`."))
    if upload.machine_name and len(named) > 1:
        raise Refusal(_("It holds %(count)d machines, so name none.") % {"count": len(named)})
    if "" in named and not upload.machine_name:
        raise Refusal(_("Its folders name no machine, so say which it is for."))
    if len({folders.kind_of(example.source) for example in examples}) > 1:
        raise Refusal(_("It holds several kinds of signal. Give each an archive of its own."))
    return [replace(e, machine=upload.machine_name or e.machine) for e in examples]


def _bring_in(examples: list[Example], upload: DatasetImport) -> tuple[str, list[Machine]]:
    def show(share: float, step: str) -> None:
        waiting = DatasetImport.objects.filter(id=upload.id, status=Status.QUEUED)
        waiting.update(message=f"{step}: {share:.0%}")
        events.publish(events.Topic.IMPORT, 0)

    tables = folders.kind_of(examples[0].source) == Kind.SENSORS
    bring_in = table_imports.import_files if tables else importing.import_examples
    report = bring_in(examples, by=upload.by, progress=paced(show))
    return str(report), report.machines


def _end(upload_id: int, status: Status, message: str) -> None:
    upload = DatasetImport.objects.filter(id=upload_id)
    upload.filter(status=Status.QUEUED).update(status=status, message=message)
    files.try_to_remove(upload.get().path)
    events.publish(events.Topic.IMPORT, 0)
