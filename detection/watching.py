"""Applying the rules of an episode to a machine's new predictions of one kind."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from detection import alarms, episodes
from detection.models import LIVE, Alarm, Feed, Prediction
from ml_core.results import Verdict
from plant import timings
from plant.models import Machine

MOST_PASSED_OVER = 60  # so that each verdict on a stopped machine need not read back for weeks


def watch(predictions: Sequence[Prediction], feed: Feed, received_at: datetime) -> None:
    """Open, feed or end the machine's alarms. The caller holds the machine's lock."""
    timings.observe("verdict", feed.kind, (timezone.now() - received_at).total_seconds())
    if _all_is_well(predictions, feed):
        return
    if not Machine.objects.in_service().filter(id=feed.machine_id).exists():
        return  # it was retired while these waited to be scored
    others = feed.machine.predictions.filter(kind=feed.kind, history=False)
    others = others.exclude(id__gte=predictions[0].id)
    end = predictions[-1].end
    earlier, later = others.filter(end__lte=end), others.filter(end__gt=end).reverse()
    overtaken = later.exists()
    if overtaken and received_at - end >= LIVE:
        return
    recent = list(earlier[: episodes.LOOK_BACK])[::-1]
    data_problem = feed.machine.alarms.active_data_problem(feed.kind)
    before, after = _neighbours(earlier)[::-1], _neighbours(later) if overtaken else []
    excused = _excused(feed.machine, [*before, *predictions, *after])
    _watch_for_faults(
        predictions,
        before=[p for p in before if p not in excused],
        after=[p for p in after if p not in excused],
        excused=excused,
        previous=recent[-1] if recent else None,
        # The rest of a machine is watched while one of its sensors is stuck.
        interrupted=data_problem is not None
        and not (recent and recent[-1].problem == data_problem.problem),
    )
    if not overtaken:
        _watch_the_data(predictions, recent, data_problem, feed)


def catch_up(feed: Feed) -> None:
    """When maintenance ends: alarm if the machine's last verdicts would have."""
    fed = feed.machine.predictions.filter(kind=feed.kind, history=False)
    judged = _neighbours(fed)[::-1]
    if judged and judged[-1] == fed.first() and not feed.machine.retired_at:
        *before, last = judged
        if evidence := episodes.onset(before, last):
            _add_evidence(_active_fault(feed.machine), evidence, last).save()


def resume(feed: Feed) -> None:
    """End a silence on a machine that is learning, and so has no verdicts to end it."""
    problem = feed.machine.alarms.active_data_problem(feed.kind)
    if problem and feed.latest_at and not feed.overdue:
        alarms.return_to_normal(problem, feed.latest_at)


def _all_is_well(predictions: Sequence[Prediction], feed: Feed) -> bool:
    """As with nearly every verdict: there is nothing to open, and nothing to end."""
    if feed.troubled_since or any(new.flagged or new.problem for new in predictions):
        return False
    return not Alarm.objects.active().filter(machine=feed.machine_id).exists()


def _watch_for_faults(
    predictions: Sequence[Prediction],
    *,
    before: list[Prediction],
    after: list[Prediction],
    excused: set[Prediction],
    previous: Prediction | None,
    interrupted: bool,
) -> None:
    alarm = _active_fault(predictions[0].machine)
    alone = len(predictions) == 1 and episodes.cannot_wait(previous, predictions[0])
    if interrupted:
        previous = None  # nothing is known of the time since

    for new in predictions:
        if new in excused:
            previous = new
            continue
        evidence = episodes.onset(before, new, after if new is predictions[-1] else ())
        if evidence or alone:
            alarm = _add_evidence(alarm, evidence or [new], new)
        elif alarm and episodes.has_stopped(previous, new) and not new.capture:
            alarms.report_stop(alarm)
        elif alarm and episodes.flickers(before, new):
            alarm.counted_to = max(new.end, alarm.counted_to or new.end)
        elif alarm and episodes.count_normal_time(alarm, previous, new):
            alarms.return_to_normal(alarm, new.end)
            alarm = None
            before.clear()
        if _has_a_say(new):
            before.append(new)
        previous = new
    if alarm:
        alarm.save(update_fields=["flagged_to", "normal_s", "counted_to"])


def _active_fault(machine: Machine) -> Alarm | None:
    return machine.alarms.active().filter(data_problem=False).first()


def _excused(machine: Machine, predictions: Sequence[Prediction]) -> set[Prediction]:
    """Those that were made in maintenance, but for normal running, which counts as ever."""
    if not (odd := [p for p in predictions if p.flagged or p.at_rest]):
        return set()
    windows = machine.maintenance.during(min(p.start for p in odd), max(p.end for p in odd))
    return {p for window in windows for p in odd if window.start <= p.end and p.start < window.end}


def _neighbours(nearest_first: QuerySet[Prediction]) -> list[Prediction]:
    """Those with a say in the on-delay. The evidence of an ended episode has none in the next."""
    nearest = nearest_first.select_related("alarm")
    judged = list(filter(_has_a_say, nearest[: episodes.LOOK_BACK]))
    if len(judged) < episodes.LOOK_BACK:
        judged = list(filter(_has_a_say, nearest[:MOST_PASSED_OVER]))[: episodes.LOOK_BACK]
    return [p for p in judged if not (p.alarm and p.alarm.ended_at)]


def _has_a_say(prediction: Prediction) -> bool:
    return prediction.verdict != Verdict.NO_DATA and not prediction.at_rest


def _add_evidence(alarm: Alarm | None, evidence: Sequence[Prediction], new: Prediction) -> Alarm:
    if alarm and episodes.has_lapsed(alarm, new):
        alarms.return_to_normal(alarm, new.start)
        alarm = None
    if alarm is None:
        alarm = alarms.raise_fault(evidence, trigger=new)
    elif episodes.has_worsened(alarm, evidence):
        alarms.alert_again(alarm, evidence, trigger=new)
    else:
        alarms.reprioritise(alarm, evidence)
    alarm.flagged_to = max(evidence[-1].end, alarm.flagged_to or new.end)
    alarm.normal_s, alarm.counted_to = 0.0, max(evidence[-1].end, alarm.counted_to or new.end)
    Prediction.objects.filter(id__in=[p.id for p in evidence], alarm=None).update(alarm=alarm)
    return alarm


def _watch_the_data(
    predictions: Sequence[Prediction], recent: list[Prediction], alarm: Alarm | None, feed: Feed
) -> None:
    # A clip from someone's hand says nothing of the recorder.
    stopped = alarm is not None and feed.overdue
    for new in predictions:
        recent.append(new)
        troubled = episodes.data_is_troubled(recent)
        if new.problem:
            since = feed.troubled_since = feed.troubled_since or new.end
            lasting = troubled and episodes.has_lasted(since, new)
            if episodes.problem_has_changed(alarm, recent) if alarm else lasting:
                alarm = alarms.report_data_problem(new.machine, new.kind, new.problem, since)
        elif not troubled:
            feed.troubled_since = None
            if alarm and not stopped:
                alarms.return_to_normal(alarm, new.end)
                alarm = None
    feed.save(update_fields=["troubled_since"])
