"""Applying the rules of an episode to a capture's new predictions."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import QuerySet

from detection import alarms, episodes
from detection.models import Alarm, Feed, Prediction
from ml_core.results import Verdict
from plant.models import Capture

LIVE = timedelta(minutes=10)


def watch(capture: Capture, predictions: Sequence[Prediction], feed: Feed) -> None:
    """Open, feed or end the machine's alarms. The caller holds the machine's lock."""
    others = capture.machine.predictions.filter(history=False).exclude(capture=capture)
    end = predictions[-1].end
    earlier, later = others.filter(end__lte=end), others.filter(end__gt=end).reverse()
    overtaken = later.exists()
    if overtaken and capture.received_at - end >= LIVE:
        return
    recent = list(earlier[: episodes.LOOK_BACK])[::-1]
    data_problem = capture.machine.alarms.active_data_problem()
    _watch_for_faults(
        predictions,
        before=_neighbours(earlier)[::-1],
        after=_neighbours(later) if overtaken else [],
        previous=recent[-1] if recent else None,
        interrupted=data_problem is not None,
    )
    if not overtaken:
        _watch_the_data(predictions, recent, data_problem, feed)


def _watch_for_faults(
    predictions: Sequence[Prediction],
    *,
    before: list[Prediction],
    after: list[Prediction],
    previous: Prediction | None,
    interrupted: bool,
) -> None:
    alarm = predictions[0].machine.alarms.active().filter(data_problem=False).first()
    alone = len(predictions) == 1 and episodes.cannot_wait(previous, predictions[0])
    if interrupted:
        previous = None  # nothing is known of the time since

    for new in predictions:
        evidence = episodes.onset(before, new, after if new is predictions[-1] else ())
        if evidence or alone:
            alarm = _add_evidence(alarm, evidence or [new], new)
        elif alarm and episodes.count_normal_time(alarm, previous, new):
            alarms.return_to_normal(alarm, new.end)
            alarm = None
            before.clear()
        if new.verdict != Verdict.NO_DATA:
            before.append(new)
        previous = new
    if alarm:
        alarm.save(update_fields=["normal_s", "counted_to"])


def _neighbours(nearest_first: QuerySet[Prediction]) -> list[Prediction]:
    """Those with a say in the on-delay. The evidence of an ended episode has none in the next."""
    judged = nearest_first.exclude(verdict=Verdict.NO_DATA).select_related("alarm")
    return [p for p in judged[: episodes.LOOK_BACK] if not (p.alarm and p.alarm.ended_at)]


def _add_evidence(alarm: Alarm | None, evidence: Sequence[Prediction], new: Prediction) -> Alarm:
    if alarm is None:
        alarm = alarms.raise_fault(evidence, trigger=new)
    elif episodes.has_worsened(alarm, evidence):
        alarms.alert_again(alarm, evidence, trigger=new)
    elif episodes.priority(evidence) > alarm.priority:
        alarms.reprioritise(alarm, episodes.priority(evidence))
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
        lost = episodes.data_is_lost(recent)
        if new.verdict == Verdict.NO_DATA:
            if lost and not alarm:
                alarm = alarms.raise_data_problem(new.machine, new.problem, new.start)
        elif alarm and not lost and not stopped:
            alarms.return_to_normal(alarm, new.end)
            alarm = None
