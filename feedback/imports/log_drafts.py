"""The labels that a log would give one machine, less what is labelled already."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db.models import Q, QuerySet

from feedback.labelling import healthy
from feedback.labelling.placing import spread
from feedback.models import Excerpt, Label
from ml_core import spans
from ml_core.examples import NORMAL, Span
from ml_core.log_plan import Stretch
from ml_core.results import Kind
from plant import coverage, imports
from plant.models import Action, AuditEntry, Capture, Import, Machine

MAX_CLIPS = 200  # of one label, spread evenly: weeks of clips are mostly near copies
Classes = tuple[str, ...]


@dataclass
class Draft:
    """What one episode says of one set of classes."""

    classes: Classes
    episode_s: float
    planned_s: float = 0
    stored_s: float = 0  # the part of that with readings
    readings: list[Span] = field(default_factory=list)  # still to be labelled
    clips: list[tuple[Span, int]] = field(default_factory=list)  # likewise, with their ids
    heard: int = 0  # clips in its time, labelled or not

    @property
    def is_new(self) -> bool:
        return bool(self.readings or self.clips)


@dataclass(frozen=True)
class Drafts:
    drafts: list[Draft]
    stretches: list[Stretch]
    stored: list[Span]  # when there are readings
    heard_s: list[float]  # when there are clips


def draft(machine: Machine | None, planned: Sequence[Stretch], whole: Span) -> Drafts:
    """With no machine, there is no data. All that is planned lies within the whole."""
    quiet = any(stretch.classes == (NORMAL,) for stretch in planned)
    doubts = _doubts(machine) if machine and quiet else []
    stretches = [
        part for s in planned for part in (_without(s, doubts) if s.classes == (NORMAL,) else [s])
    ]
    drafts = {(s.classes, s.episode_s): Draft(s.classes, s.episode_s) for s in stretches}
    owners = [drafts[s.classes, s.episode_s] for s in stretches]
    for owner, stretch in zip(owners, stretches, strict=True):
        owner.planned_s += stretch.span[1] - stretch.span[0]
    if machine is None:
        return Drafts(list(drafts.values()), stretches, [], [])

    said = _said_of_readings(machine)
    fresh = [part for s in stretches for part in _without(s, said.get(s.classes, []))]
    covered = coverage.of(machine.id, whole, [stretch.span for stretch in fresh])
    for owner, stored_s in zip(owners, covered.seconds([s.span for s in stretches]), strict=True):
        owner.stored_s += float(stored_s)
    for stretch, held in zip(fresh, covered.held, strict=True):
        drafts[stretch.classes, stretch.episode_s].readings += [held] if held else []

    clips = _clips(machine, whole)
    heard_s = [start_s for (start_s, _end), _id in clips]
    for owner, ((start_s, end_s), *_rest) in zip(owners, stretches, strict=True):
        begun = clips[bisect_left(heard_s, start_s) : bisect_right(heard_s, end_s)]
        owner.clips += [(span, id) for span, id in begun if span[1] <= end_s]
    _thin_clips(machine, list(drafts.values()))
    return Drafts(list(drafts.values()), stretches, covered.runs, heard_s)


def _doubts(machine: Machine) -> list[Span]:
    """A command may have imported history that no worker has yet checked for suspect stretches."""
    for table in machine.imports.filter(status=Import.Status.DONE, quality__isnull=True):
        imports.survey(table.id)
    return spans.joined(healthy.doubts(machine))


def _without(stretch: Stretch, holes: list[Span]) -> Iterator[Stretch]:
    """The holes are in order, and apart."""
    first = bisect_left(holes, stretch.span[0], key=lambda hole: hole[1])
    after = bisect_right(holes, stretch.span[1], key=lambda hole: hole[0])
    return (stretch._replace(span=span) for span in spans.without(stretch.span, holes[first:after]))


def _settled(machine: Machine) -> QuerySet[Label]:
    """Labels that stand, and those that a person struck out, which a log does not bring back."""
    entries = AuditEntry.objects.filter(subject_type="label").values("subject_id")
    struck = Q(id__in=entries.filter(action=Action.LABEL_WITHDRAWN))
    # What was left of a settled label goes with an undo, and must be free to come back.
    settled = Q(id__in=entries.filter(action=Action.SETTLED), log__undone_at=None)
    return machine.labels.filter(Q(withdrawn_at=None) | Q(log__isnull=False) & (struck | settled))


def _said_of_readings(machine: Machine) -> dict[Classes, list[Span]]:
    said: dict[Classes, list[Span]] = defaultdict(list)
    for label in _settled(machine).filter(kind=Kind.SENSORS).prefetch_related("faults", "excerpts"):
        said[tuple(sorted(label.classes))] += [e.span for e in label.excerpts.all() if e.span]
    return {classes: spans.joined(own) for classes, own in said.items()}


def _clips(machine: Machine, whole: Span) -> list[tuple[Span, int]]:
    """In order. Only those whose sender gave their time can be placed."""
    timed = machine.captures.with_file().filter(
        kind=Kind.SOUND,
        timed=True,
        recorded_at__range=[datetime.fromtimestamp(time_s, UTC) for time_s in whole],
    )
    found = timed.exclude(status=Capture.Status.FAILED).order_by("recorded_at", "id")
    return [
        ((at.timestamp(), at.timestamp() + duration_s), id)
        for at, duration_s, id in found.values_list("recorded_at", "duration_s", "id")
    ]


def _thin_clips(machine: Machine, drafts: list[Draft]) -> None:
    """What was said of a clip itself stands. That a feed began with it is nobody's word."""
    said = Excerpt.objects.filter(label__in=_settled(machine)).exclude(capture=None)
    labelled = set(said.values_list("capture", flat=True))
    judged = said.exclude(label__source=Label.Source.LEARNING).values_list("capture", flat=True)
    vouched_for = set(judged)
    for draft in drafts:
        draft.heard = len(draft.clips)
        taken = labelled if draft.classes == (NORMAL,) else vouched_for
        draft.clips = [clip for clip in spread(draft.clips, MAX_CLIPS) if clip[1] not in taken]
