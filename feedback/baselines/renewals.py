"""The healthy labels that a proposed baseline would gain, and those that it would lose."""

from bisect import bisect_right

from django.db.models import Exists, OuterRef, Q

from detection.models import Alarm
from feedback.baselines import learning
from feedback.labelling import healthy, labels, placing, successors
from feedback.models import Excerpt, Label, LabelQuerySet, Rebaseline, Review
from ml_core import spans
from ml_core.examples import NORMAL, Span
from ml_core.results import FLAGGED, Kind
from plant.models import Capture
from plant.stored import Stored

Reason, SOURCE = Rebaseline.Reason, Label.Source.REBASELINE


def draft(proposal: Rebaseline) -> learning.Progress:
    """Make its labels, which lie withdrawn, and say how much healthy data that would leave."""
    standing = proposal.machine.labels.healthy().filter(kind=proposal.kind)
    barred = [proposal.barred] if proposal.barred else []
    leaving, rests = [], []
    for label in standing.with_excerpts() if barred else ():
        if holes := {e.id: met for e in label.excerpts.all() if (met := e.holes(barred))}:
            leaving.append(label.id)
            rests.append(successors.without(label, holes))
    kept = _amount(standing.exclude(id__in=leaving), proposal.kind)
    fresh = [] if proposal.reason == Reason.STRIKE else _fresh(proposal)
    proposal.leaving.set(leaving)
    proposal.joining.set([label.id for label in (*rests, *fresh) if label])
    proposal.joining.update(withdrawn_at=proposal.created_at)
    gained = _amount(Label.objects.filter(id__in=[f.id for f in fresh if f]), proposal.kind)
    return learning.Progress(Kind(proposal.kind), kept, gained, stalled=False)


def _fresh(proposal: Rebaseline) -> list[Label | None]:
    machine, by = proposal.machine, proposal.by
    assert proposal.end
    span = proposal.start.timestamp(), proposal.end.timestamp()
    clean = list(spans.without(span, _doubts(proposal) + _healthy_already(proposal)))
    if proposal.kind == Kind.SENSORS:
        episode = f"rebaseline-{proposal.id}"
        return [labels.on_readings(Stored(machine.id), clean, [NORMAL], SOURCE, by, episode)]

    # What people upload to have it checked may be anything.
    said = Excerpt.objects.filter(capture=OuterRef("id"), label__withdrawn_at=None)
    found = placing.around(machine, proposal.kind, span, reach_s=0).filter(~Exists(said))
    found = found.filter(usable_windows__gt=0).exclude(source=Capture.Source.UPLOAD)
    if proposal.reason == Reason.FULLER:
        found = found.exclude(verdict__in=FLAGGED)
    within = [c for c in placing.thinned(found, span) if _lies_in(placing.span_of(c), clean)]
    return [*labels.on_captures(placing.spread(within), [NORMAL], SOURCE, by)]


def is_in_doubt(proposal: Rebaseline) -> bool:
    """Whether some of what it would gain has been called into question since it was drafted."""
    fresh = proposal.joining.exclude(episode__in=proposal.leaving.values("episode"))
    doubts = spans.joined(_doubts(proposal))
    excerpts = Excerpt.objects.filter(label__in=fresh).select_related("capture")
    return any(excerpt.holes(doubts) for excerpt in excerpts)


def _healthy_already(proposal: Rebaseline) -> list[Span]:
    """Readings that would be read twice. Labelled captures are passed over one by one."""
    standing = proposal.machine.labels.healthy().filter(kind=Kind.SENSORS)
    return healthy.covered(standing) if proposal.kind == Kind.SENSORS else []


def _doubts(proposal: Rebaseline) -> list[Span]:
    machine, kind = proposal.machine, proposal.kind
    if proposal.repair:
        # A repaired machine may well alarm for being different, unless someone found another cause.
        since = machine.alarms.filter(data_problem=False, started_at__gt=proposal.repair.at)
        answers = Review.objects.filter(state__in=[*Review.STANDING, Review.State.SUSPENDED])
        answers = answers.exclude(
            Q(decision=Review.Decision.UNSURE) | Q(cause=Review.Cause.NEW_NORMAL)
        )
        found = Q(cause__in=[Alarm.Cause.FAULT, Alarm.Cause.SENSOR, Alarm.Cause.DISTURBANCE])
        doubts = since.filter(found | Exists(answers.filter(alarm=OuterRef("id")))).spans()
    else:
        doubts = labels.in_alarm(machine)
    doubts += [miss.span for miss in machine.misses.filter(withdrawn_at=None)]
    doubts += machine.maintenance.spans()
    earlier = machine.rebaselines.filter(kind=kind, state=Rebaseline.State.ACCEPTED)
    doubts += [each.barred for each in earlier if each.barred]
    if kind == Kind.SENSORS:
        doubts += healthy.blemishes(machine)
    return doubts


def _lies_in(span: Span, ordered: list[Span]) -> bool:
    place = bisect_right(ordered, span[0], key=lambda each: each[0])
    return place > 0 and span[1] <= ordered[place - 1][1]


def _amount(of: LabelQuerySet, kind: str) -> int:
    return sum(labels.amounts(of, kind).values())
