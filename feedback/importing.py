"""Bringing in folders of examples, and history."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from feedback import labels, learning
from feedback.models import Excerpt, Label
from ml_core.errors import Refusal
from ml_core.examples import Example, canonical
from ml_core.results import Kind
from ml_core.sound import reading
from plant import audit, captures, events, files, jobs, machines, people
from plant.models import Action, Capture, Machine, Role, User


@dataclass(frozen=True)
class Clip:
    example: Example
    classes: tuple[str, ...]
    sha256: str
    duration_s: float
    usable_windows: int


@dataclass
class Report:
    machines: list[Machine] = field(default_factory=list)
    added: int = 0
    relabelled: int = 0
    repeated: int = 0
    unusable: int = 0
    history: int = 0

    def __str__(self) -> str:
        sentences = [
            ngettext("Imported %d clip.", "Imported %d clips.", self.added) % self.added,
            ngettext("%d has a new label.", "%d have new labels.", self.relabelled)
            % self.relabelled,
            ngettext("%d was already here.", "%d were already here.", self.repeated)
            % self.repeated,
            ngettext(
                "%d has too little sound to learn from.",
                "%d have too little sound to learn from.",
                self.unusable,
            )
            % self.unusable,
            _("They are history, which is scored but never learned from."),
        ]
        shown = [True, self.relabelled, self.repeated, self.unusable, self.history]
        return " ".join(sentence for sentence, show in zip(sentences, shown, strict=True) if show)


def import_examples(
    examples: Sequence[Example],
    *,
    by: User | None,
    track: Callable[[Sequence[Example]], Iterable[Example]] = iter,
) -> Report:
    """Store examples and their labels: all of them or, if any is refused, none.

    Examples with no labels are history. Nothing imported raises an alarm.
    """
    people.require(by, Role.ADMIN)
    clips: dict[str, dict[str, Clip]] = defaultdict(dict)  # by machine, then by content
    spellings: dict[str, str] = {}
    for example in track(examples):
        clip = _inspect(example)
        name = spellings.setdefault(canonical(example.machine), example.machine)
        twin = clips[name].setdefault(clip.sha256, clip)
        if twin.classes != clip.classes:
            raise Refusal(
                _("%(name)s: the same clip is also %(other)s, with another label")
                % {"name": example.id, "other": twin.example.id}
            )
    plant = {name: machines.find(name) or machines.described(name) for name in clips}
    for of_machine in clips.values():
        for clip in of_machine.values():
            files.keep(clip.example.source, clip.sha256)

    report = Report(machines=list(plant.values()))
    with transaction.atomic():
        for name, machine in plant.items():
            if machine.pk is None:
                machines.add(machine, by=by)
            _store(machines.lock(machine.id), list(clips[name].values()), report, by)
        learning.consider(report.machines, Kind.SOUND)
    report.history = sum(not example.labels for example in examples)
    report.repeated = len(examples) - report.added - report.relabelled
    return report


def _inspect(example: Example) -> Clip:
    duration_s = reading.probe(example.source, example.id)
    classes: tuple[str, ...] = ()
    if example.labels:
        statement, faults = labels.split(example.labels)
        classes = tuple(faults) or (statement,)
    usable = sum(not problem for _span, problem in reading.survey(example.source))
    return Clip(example, classes, files.digest(example.source), duration_s, usable)


def _store(machine: Machine, clips: Sequence[Clip], report: Report, by: User | None) -> None:
    stored = {c.sha256: c for c in machine.captures.filter(sha256__in=[c.sha256 for c in clips])}
    now = timezone.now()
    added = Capture.objects.bulk_create(
        Capture(
            machine=machine,
            source=Capture.Source.EXAMPLE if clip.classes else Capture.Source.HISTORY,
            name=clip.example.id.encode(errors="replace").decode()[-255:],
            sha256=clip.sha256,
            duration_s=clip.duration_s,
            usable_windows=clip.usable_windows,
            received_at=now,
            recorded_at=now,
        )
        for clip in clips
        if clip.sha256 not in stored
    )
    jobs.enqueue(captures.SCORE, *(capture.id for capture in added), backlog=True)

    # A clip that was moved to another folder supersedes its earlier label.
    whole = Excerpt.objects.filter(label__machine=machine, label__withdrawn_at=None, start_s=None)
    earlier = {
        excerpt.capture.sha256: excerpt.label
        for excerpt in whole.select_related("label", "capture").prefetch_related("label__faults")
        if excerpt.capture
    }
    news = [
        clip
        for clip in clips
        if clip.classes
        and (clip.sha256 not in earlier or earlier[clip.sha256].classes != clip.classes)
    ]
    superseded = [earlier[clip.sha256].id for clip in news if clip.sha256 in earlier]
    Label.objects.filter(id__in=superseded).update(withdrawn_at=now)
    relabelled = sum(clip.sha256 in stored for clip in news)
    stored |= {capture.sha256: capture for capture in added}
    for classes, alike in groupby(sorted(news, key=lambda c: c.classes), lambda c: c.classes):
        labels.on_captures([stored[c.sha256] for c in alike], classes, Label.Source.IMPORT, by)

    report.added += len(added)
    report.relabelled += relabelled
    report.unusable += sum(not clip.usable_windows for clip in clips)
    if added or relabelled:
        detail = str(Report(added=len(added), relabelled=relabelled))
        audit.record(Action.IMPORTED, machine, by=by, detail=detail)
        events.publish(events.Topic.MACHINE, machine.id)
