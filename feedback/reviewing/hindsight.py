"""What Harken made of a time in which a fault was missed, and why no one was told."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import folds
from detection.models import Alarm, Prediction
from feedback.labelling import placing
from feedback.models import Miss
from ml_core.alarming import ON_DELAY
from ml_core.examples import Span
from ml_core.results import AT_REST, FLAGGED, Kind
from ml_core.spans import EDGE_S
from plant import audit
from plant.models import Action, AuditEntry, Machine, Maintenance

OFF_THE_SHELF = (Action.UNSHELVED, Action.WORSENED, Action.RETURNED_TO_NORMAL, Action.CLOSED)


class Happening(NamedTuple):
    lane: str  # alarm, shelf, maintenance, outage or version
    span: Span
    text: str
    alarm_id: int | None = None


def happenings(machine: Machine, span: Span) -> list[Happening]:
    """In order of their start. What has not ended lasts until now."""
    start, end = (datetime.fromtimestamp(at_s, UTC) for at_s in span)
    alarms = list(machine.alarms.filter(started_at__lte=end).exclude(ended_at__lt=start))
    found = [
        Happening(
            "outage" if alarm.data_problem else "alarm",
            _span(alarm.started_at, alarm.ended_at),
            alarm.problem or " + ".join(alarm.faults),
            alarm.id,
        )
        for alarm in alarms
    ]
    found += [
        Happening("maintenance", _span(window.start, window.end), window.reason)
        for window in machine.maintenance.during(start, end)
    ]
    judged = placing.verdicts(machine, span).exclude(version=None).order_by()
    found += [
        Happening("version", _span(first, last), _("version %(id)d") % {"id": id})
        for id, first, last in judged.values_list("version").annotate(Min("end"), Max("end"))
    ]
    found += [h for h in _shelvings(alarms) if h.span[0] <= span[1] and span[0] <= h.span[1]]
    return sorted(found, key=lambda happening: happening.span)


def why(miss: Miss) -> list[str]:
    """A plain sentence for each kind of signal, and for an outage or an alarm that came late."""
    lanes = {each.lane: each for each in reversed(happenings(miss.machine, miss.span))}
    start_s, end_s = miss.span
    after = []
    if shelf := lanes.get("shelf"):
        after.append(_("An alarm was open, but it was shelved, and so out of the queue."))
        if shelf.span[0] <= start_s:
            return after
    if outage := lanes.get("outage"):
        after.append(_("There was a data problem: %(problem)s.") % {"problem": outage.text})
    if alarm := lanes.get("alarm"):
        if (end_s := alarm.span[0]) <= start_s:
            return after or [_("An alarm was already open. See how it was answered.")]
        began = audit.wall_clock(datetime.fromtimestamp(end_s, UTC))
        after.insert(0, _("An alarm began only at %(time)s.") % {"time": began})
    span, everything = (start_s, end_s - EDGE_S * bool(alarm)), miss.machine.predictions.all()
    met, held = placing.verdicts(miss.machine, span), folds.holders(everything, span)
    kinds = {
        k for rows in (met, held) for k in rows.values_list("kind", flat=True).order_by().distinct()
    }
    if not alarm:  # data can be there with no verdict
        kinds |= {*miss.labels.values_list("kind", flat=True)}
    said = [
        _of_kind(kind, met.filter(kind=kind), held.filter(kind=kind), span)
        for kind in Kind
        if kind in kinds
    ]
    if not (said or alarm):
        said = [_("Harken has no data from that time, so it could not know.")]
    return said + after


def _of_kind(kind: Kind, made: QuerySet[Prediction], held: QuerySet[Prediction], span: Span) -> str:
    excused = Maintenance.objects.filter(
        machine=OuterRef("machine"), start__lte=OuterRef("end"), end__gt=OuterRef("start")
    )
    running = Q(version__isnull=False, score__isnull=False) & ~Q(state__in=AT_REST)
    flagged = running & Q(verdict__in=FLAGGED)
    facts = made.aggregate(
        verdicts=Count("version"),
        at_rest=Count("id", filter=Q(state__in=AT_REST)),
        judged=Count("id", filter=running),
        flagged=Count("id", filter=flagged),
        imported=Count("id", filter=flagged & Q(history=True)),
        excused=Count("id", filter=flagged & Q(Exists(excused))),
        disturbed=Count("id", filter=flagged & Q(disturbance=True)),
        percent=Max(100 * F("score") / F("threshold"), filter=running),
    )
    for state, threshold, _ends_s, scores in folds.scores(held, span):
        facts["verdicts"] += len(scores)
        facts["at_rest" if state in AT_REST else "judged"] += len(scores)
        if state not in AT_REST:
            facts["percent"] = max(100 * scores.max() / threshold, facts["percent"] or -math.inf)
    signal = {
        Kind.SOUND: _("Its sound"),
        Kind.SENSORS: _("Its readings"),
        Kind.PHOTO: _("Its photos"),
    }[kind]
    needed, of = ON_DELAY
    return _sentence(facts) % {**facts, "signal": signal, "needed": needed, "of": of}


def _sentence(facts: dict[str, int]) -> str:
    flagged = facts["flagged"]
    if not facts["verdicts"]:
        return _("%(signal)s had no verdict: the machine was not yet watched in that way.")
    if not facts["judged"]:
        if facts["at_rest"]:
            return _("%(signal)s did not count, since the machine seemed to be stopped.")
        return _("%(signal)s could not be judged, since the data was unusable.")
    if not flagged:
        return _("%(signal)s seemed normal: the score reached only %(percent)d%% of the threshold.")
    if 2 * facts["imported"] > flagged:
        return _("%(signal)s stood out, but came by import, which raises no alarm.")
    if 2 * facts["excused"] > flagged:
        return _("%(signal)s stood out, but in a maintenance window, which raises no alarm.")
    if 2 * facts["disturbed"] > flagged:
        return _("%(signal)s seemed like a known disturbance, which alarms only if it lasts.")
    return _(
        "%(signal)s stood out in %(flagged)d of %(judged)d verdicts, but an alarm takes "
        "%(needed)d of %(of)d in a row, from data that arrives on time."
    )


def _shelvings(alarms: list[Alarm]) -> Iterator[Happening]:
    """An alarm knows only its present shelving. The audit trail has them all."""
    entries = AuditEntry.objects.filter(
        subject_type="alarm",
        subject_id__in=[alarm.id for alarm in alarms],
        action__in=(Action.SHELVED, *OFF_THE_SHELF),
    )
    next_at: dict[int, datetime] = {}
    for entry in entries.order_by("-id"):
        id = entry.subject_id
        if entry.action == Action.SHELVED:
            yield Happening("shelf", _span(entry.at, next_at.get(id)), entry.detail, id)
        next_at[id] = entry.at


def _span(start: datetime, end: datetime | None) -> Span:
    return start.timestamp(), (end or timezone.now()).timestamp()
