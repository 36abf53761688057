"""Bringing in folders of examples, and history."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from feedback.baselines import learning
from feedback.labelling import labels
from feedback.models import Excerpt, Label
from ml_core.captures import probe, survey
from ml_core.detector import Progress
from ml_core.errors import Refusal
from ml_core.examples import Example, canonical
from ml_core.results import Kind
from plant import audit, captures, events, files, jobs, machines, people
from plant.models import Action, Capture, Machine, Role, User


@dataclass(frozen=True)
class Inspected:
    example: Example
    kind: Kind
    classes: tuple[str, ...]
    sha256: str
    duration_s: float
    usable_windows: int


@dataclass
class Report:
    machines: list[Machine] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    added: int = 0
    relabelled: int = 0
    repeated: int = 0
    unusable: int = 0
    history: int = 0

    def __str__(self) -> str:
        added, unusable = self.added, self.unusable
        if self.kinds == [Kind.SOUND]:
            imported = ngettext("Imported %d clip.", "Imported %d clips.", added)
            useless = ngettext(
                "%d has too little sound to learn from.",
                "%d have too little sound to learn from.",
                unusable,
            )
        else:
            imported = ngettext("Imported %d photo.", "Imported %d photos.", added)
            if self.kinds != [Kind.PHOTO]:
                imported = ngettext("Imported %d file.", "Imported %d files.", added)
            useless = ngettext(
                "%d is blank, and cannot be learned from.",
                "%d are blank, and cannot be learned from.",
                unusable,
            )
        sentences = [
            imported % added,
            ngettext("%d has a new label.", "%d have new labels.", self.relabelled)
            % self.relabelled,
            ngettext("%d was already here.", "%d were already here.", self.repeated)
            % self.repeated,
            useless % unusable,
            _("They are history, which is scored but never learned from."),
        ]
        shown = [True, self.relabelled, self.repeated, self.unusable, self.history]
        return " ".join(sentence for sentence, show in zip(sentences, shown, strict=True) if show)


def import_examples(
    examples: Sequence[Example],
    *,
    by: User | None,
    progress: Progress = lambda share, step: None,
) -> Report:
    """Store examples and their labels: all of them or, if any is refused, none.

    Examples with no labels are history. Nothing imported raises an alarm.
    """
    people.require(by, Role.ADMIN)
    found: dict[str, dict[str, Inspected]] = defaultdict(dict)  # by machine, then by content
    spellings: dict[str, str] = {}
    for done, example in enumerate(examples):
        progress(done / len(examples) / 2, _("Reading files"))
        file = _inspect(example)
        name = spellings.setdefault(canonical(example.machine), example.machine)
        twin = found[name].setdefault(file.sha256, file)
        if twin.classes != file.classes:
            raise Refusal(
                _("%(name)s: the same file is also %(other)s, with another label")
                % {"name": example.id, "other": twin.example.id}
            )
    plant = {name: machines.find(name) or machines.described(name) for name in found}
    for machine in plant.values():
        machines.require_in_service(machine)
    distinct = [file for own in found.values() for file in own.values()]
    for done, file in enumerate(distinct):
        progress((1 + done / len(distinct)) / 2, _("Storing files"))
        files.keep(file.example.source, file.sha256)

    kinds = sorted({file.kind for file in distinct})
    report = Report(list(plant.values()), kinds)
    with transaction.atomic():
        machines.lock_all(machine.pk for machine in plant.values() if machine.pk)
        for name, machine in plant.items():
            if machine.pk is None:
                machines.add(machine, by=by)
            _store(machines.lock(machine.id), list(found[name].values()), report, by)
        for kind in kinds:
            learning.consider(report.machines, kind)
    report.history = sum(not example.labels for example in examples)
    report.repeated = len(examples) - report.added - report.relabelled
    return report


def _inspect(example: Example) -> Inspected:
    kind, duration_s = probe(example.source, example.id)
    classes: tuple[str, ...] = ()
    if example.labels:
        statement, faults = labels.split(example.labels)
        classes = tuple(faults) or (statement,)
    usable = sum(not problem for _span, problem in survey(example.source, kind))
    return Inspected(example, kind, classes, files.digest(example.source), duration_s, usable)


def _store(machine: Machine, found: Sequence[Inspected], report: Report, by: User | None) -> None:
    stored = {c.sha256: c for c in machine.captures.filter(sha256__in=[c.sha256 for c in found])}
    for capture in (capture for capture in stored.values() if capture.cleared):
        captures.note_file(capture, capture.sha256)
    now = timezone.now()
    added = Capture.objects.bulk_create(
        Capture(
            machine=machine,
            kind=file.kind,
            source=Capture.Source.EXAMPLE if file.classes else Capture.Source.HISTORY,
            name=file.example.id.encode(errors="replace").decode()[-255:],
            sha256=file.sha256,
            duration_s=file.duration_s,
            usable_windows=file.usable_windows,
            received_at=now,
            recorded_at=now,
        )
        for file in found
        if file.sha256 not in stored
    )
    jobs.enqueue(captures.SCORE, *(capture.id for capture in added), backlog=True)

    # A file that was moved to another folder supersedes its earlier label.
    whole = Excerpt.objects.filter(label__machine=machine, label__withdrawn_at=None, start_s=None)
    earlier = {
        excerpt.capture.sha256: excerpt.label
        for excerpt in whole.select_related("label", "capture").prefetch_related("label__faults")
        if excerpt.capture
    }
    news = [
        file
        for file in found
        if file.classes
        and (file.sha256 not in earlier or earlier[file.sha256].classes != file.classes)
    ]
    superseded = [earlier[file.sha256].id for file in news if file.sha256 in earlier]
    Label.objects.filter(id__in=superseded).update(withdrawn_at=now)
    relabelled = sum(file.sha256 in stored for file in news)
    stored |= {capture.sha256: capture for capture in added}
    for classes, alike in groupby(sorted(news, key=lambda c: c.classes), lambda c: c.classes):
        labels.on_captures([stored[c.sha256] for c in alike], classes, Label.Source.IMPORT, by)

    report.added += len(added)
    report.relabelled += relabelled
    report.unusable += sum(not file.usable_windows for file in found)
    if added or relabelled:
        detail = str(Report(kinds=report.kinds, added=len(added), relabelled=relabelled))
        audit.record(Action.IMPORTED, machine, by=by, detail=detail)
        events.publish(events.Topic.MACHINE, machine.id)
