"""A model from elsewhere becomes a candidate, by way of a run that checks it and compares it."""

import shutil
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from feedback.imports import importing
from feedback.models import TrainingRun
from feedback.versions import runs
from ml_core import archives, portable, storage
from ml_core.errors import Refusal
from ml_core.evaluation.finding import Finding
from ml_core.examples import Example, canonical
from ml_core.results import Kind
from plant import audit, faults, files, machines, people
from plant.models import Action, Capture, Machine, Role, User

MAX_BYTES = {storage.MANIFEST: 32 * 2**20, storage.WEIGHTS: 2 * 2**30}
MOST_NAMED = 5


def begin(path: Path, name: str, machine: Machine | None = None, *, by: User | None) -> TrainingRun:
    """From a model's folder, or a zip file of one. `machine` takes a model of a single machine."""
    people.require(by, Role.ADMIN)
    with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        (folder := Path(scratch, "model")).mkdir()
        (_copy if path.is_dir() else _unpack)(path, name, folder)
        manifest = portable.read(folder, name)
        matched = _match(manifest["machines"], machine, name)
        portable.write(folder, portable.renamed(manifest, {n: m.key for n, m in matched.items()}))
        with transaction.atomic():
            why: dict[str, Any] = {"cause": TrainingRun.Cause.IMPORT, "file_name": name[-255:]}
            run = runs.queue(manifest["kind"], list(matched.values()), by=by, **why)
            audit.record(Action.VERSION_IMPORTED, run, by=by, detail=run.file_name)
            files.move_model(folder, run.upload)
    return run


def load(run: TrainingRun) -> Any:
    """In the trainer, under its memory limit."""
    from ml_core import foreign

    upload = files.local_model(run.upload)
    with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        model = foreign.load(upload, run.file_name, settings.DEVICE, Path(scratch))
    for fault in model.faults:
        faults.spelled([fault])
    for machine in run.machines.all() if run.kind == Kind.SENSORS else ():
        known = set(machine.channels.values_list("key", flat=True))
        lacking = [c for c in model.profile(machine.key).channels if canonical(c) not in known]
        if known and lacking:
            raise Refusal(
                _("%(name)s: it reads channels that %(machine)s does not have: %(channels)s.")
                % {"name": run.file_name, "machine": machine, "channels": _some(lacking)}
            )
    return model


def doubted(compared: dict[str, Any]) -> dict[str, Any]:
    """It can fail the gate, but never pass: an export of this plant's labels holds the test too."""
    if compared["gate"] != TrainingRun.Gate.PASSED:
        return compared
    why = _(
        "It loses no known fault, but it was trained elsewhere, perhaps on the very episodes "
        "that test it here. A shadow trial would be a fair test."
    )
    return compared | {"gate": TrainingRun.Gate.UNPROVEN, "finding": Finding.UNPROVEN, "why": why}


def settle(run: TrainingRun, model: Any) -> list[Capture]:
    """Give the plant what the model refers to: its faults' names, and its healthy clips."""
    from ml_core import foreign

    by_key, clips = {machine.key: machine for machine in run.machines.all()}, []

    def keep(key: str, file: Path) -> str:
        name = _("healthy clip of %(name)s") % {"name": run.file_name}
        importing.import_examples([Example(name, file, by_key[key].name, (), name)], by=None)
        clips.append(by_key[key].captures.filter(sha256=files.digest(file))[0])
        return str(clips[-1].id)

    with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        foreign.rehome(model, keep, Path(scratch))
    for fault in model.faults:
        faults.named([fault])
    return clips


def _copy(path: Path, name: str, folder: Path) -> None:
    for file in MAX_BYTES:
        if not (path / file).is_file():
            raise Refusal(_("%(name)s: this is not a model folder.") % {"name": name})
        shutil.copyfile(path / file, folder / file)


def _unpack(path: Path, name: str, folder: Path) -> None:
    """Only a model's two files are taken, and to places that the archive has no say in."""
    with archives.opened(path, name) as archive:
        for file, most in MAX_BYTES.items():
            found = [m for m in archive.infolist() if PurePosixPath(m.filename).name == file]
            if len(found) != 1:
                raise Refusal(_("it must hold one model, with one %(file)s.") % {"file": file})
            if found[0].file_size > most:
                limit = {"file": file, "size": most // 2**20}
                raise Refusal(_("its %(file)s is larger than %(size)d MiB.") % limit)
            archives.require_room(found, folder)
            with archive.open(found[0]) as source, (folder / file).open("wb") as target:
                shutil.copyfileobj(source, target)


def _match(names: list[str], chosen: Machine | None, file: str) -> dict[str, Machine]:
    about = {"name": file, "count": len(names)}
    if chosen and len(names) > 1:
        raise Refusal(_("%(name)s: it holds %(count)d machines, so choose none.") % about)
    if not chosen and names == [""]:
        raise Refusal(_("%(name)s: it names no machine, so choose the one that it is for.") % about)
    plant = {canonical(machine.name): machine for machine in Machine.objects.all()}
    if strange := [name for name in names if not chosen and canonical(name) not in plant]:
        raise Refusal(
            _("%(name)s: this plant has no machine named %(names)s. Add or rename machines first.")
            % {**about, "names": _some(strange)}
        )
    matched = {name: chosen or plant[canonical(name)] for name in names}
    if len(set(matched.values())) < len(names):
        raise Refusal(_("%(name)s: two of its machines differ only in spelling.") % about)
    for machine in matched.values():
        machines.require_in_service(machine)
    return matched


def _some(names: list[str]) -> str:
    shown = [f"“{name[:100]}”" for name in names[:MOST_NAMED]]
    return ", ".join(shown + ["…"] * (len(names) > MOST_NAMED))
