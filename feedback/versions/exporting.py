"""Versions and labelled data, as the files of the folders that `harken predict` and `fit` read."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from detection import costs
from detection.models import Deployment, ModelVersion
from feedback.models import Label, LabelQuerySet
from feedback.versions import datasets
from ml_core import excerpts, folders, portable, storage
from ml_core.archives import Entry
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example, canonical
from ml_core.results import Kind
from plant import audit, people
from plant.models import KINDS, Action, Machine, Role, User

# What would leave its folder, hide it from a scan, or be refused by Windows.
UNSAFE = re.compile(r'[/\\:*?"<>|]|^[. ]|^~(?=\$)|[. ]$|^$|^(?=__MACOSX$)')


def version(version: ModelVersion, *, by: User | None) -> Iterator[Entry]:
    """With the names that its machines and faults have now, and the costs that they go by now."""
    people.require(by, Role.ADMIN)
    name = str(version)
    manifest = portable.read(version.folder, name)
    plant = {machine.key: machine for machine in Machine.objects.all()}
    own = {key: plant[key] for key in manifest["machines"]}
    live = dict(Deployment.objects.filter(kind=version.kind).values_list("machine", "id"))
    sheet = costs.sheet()
    manifest = portable.renamed(manifest, {key: machine.name for key, machine in own.items()})
    manifest["machine_costs"] = {
        m.name: asdict(sheet.of(m.id, live.get(m.id))) for m in own.values()
    }
    manifest["fault_names"] = {
        old: now for old, now in sheet.former.items() if old in version.faults
    }
    audit.record(Action.EXPORTED, version, by=by, detail=name)

    def files() -> Iterator[Entry]:
        with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
            yield storage.MANIFEST, portable.write(Path(scratch), manifest)
        yield storage.WEIGHTS, version.folder / storage.WEIGHTS

    return files()


def labels(kind: str, machines: Iterable[Machine] = (), *, by: User | None) -> Iterator[Entry]:
    """What a retraining would read: of some machines, or of all that are in service."""
    chosen = list(machines) or Machine.objects.in_service()
    return _examples(Label.objects.filter(kind=kind, machine__in=chosen), kind, by)


def learned(version: ModelVersion, *, by: User | None) -> Iterator[Entry]:
    """What it learned from, less what has been withdrawn since."""
    return _examples(Label.objects.filter(learned_by__version=version), version.kind, by)


def _examples(of: LabelQuerySet, kind: str, by: User | None) -> Iterator[Entry]:
    people.require(by, Role.ADMIN)
    chosen = of.lessons()
    if not chosen.filter(statement=NORMAL).exists():
        raise Refusal(_("There is no healthy data to export, and a folder of examples needs some."))
    machines = list(Machine.objects.filter(id__in=chosen.values("machine")))
    detail = _("Labelled data: %(kind)s") % {"kind": dict(KINDS)[kind]}
    with transaction.atomic():
        for machine in machines:
            audit.record(Action.EXPORTED, machine, by=by, detail=detail)

    def files() -> Iterator[Entry]:
        homes, names = _Folders(), _Folders()
        with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
            file = Path(scratch, "file")
            for machine in machines:  # one at a time, so that a large plant is never held whole
                home = homes.of(machine.name, machine.name.split("/"))
                context = list(machine.channels.filter(context=True).values_list("name", flat=True))
                if context and kind == Kind.SENSORS:
                    file.write_text(json.dumps(context))
                    yield f"{home}/{folders.CONTEXT}", file
                read = datasets.read(chosen.filter(machine=machine), kind).labels
                for number, example in enumerate(_distinct(datasets.examples(read), kind), 1):
                    label = "+".join(names.of(name, [name]) for name in example.labels)
                    if found := excerpts.as_file(example, kind, file):
                        yield f"{home}/{label}/{number:05}{found[1]}", found[0]

    return files()


def _distinct(examples: list[Example], kind: str) -> list[Example]:
    """A capture that was sent twice is one file."""
    if kind == Kind.SENSORS:
        return examples
    return list({(example.source, example.span): example for example in examples}.values())


class _Folders:
    """A safe folder for each name, and never one for two."""

    def __init__(self) -> None:
        self.alike: dict[str, list[str]] = defaultdict(list)

    def of(self, name: str, parts: list[str]) -> str:
        safe = "/".join(UNSAFE.sub("_", part) for part in parts)
        if name not in (alike := self.alike[canonical(safe)]):
            alike.append(name)
        return f"{safe} ({alike.index(name) + 1})" if alike.index(name) else safe
