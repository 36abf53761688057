"""Applying the rules of an episode to a capture's new predictions."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Max

from detection import alarms, episodes
from detection.models import Alarm, Prediction
from ml_core.results import Verdict
from plant.models import Capture

LIVE = timedelta(minutes=10)


def is_live(capture: Capture) -> bool:
    return capture.received_at - capture.time_at(capture.duration_s) < LIVE


def watch(capture: Capture, predictions: Sequence[Prediction]) -> None:
    """Open, feed or end the machine's alarms. The caller holds the machine's lock."""
    machine = capture.machine
    others = machine.predictions.filter(history=False).exclude(capture=capture)
    end = predictions[-1].end
    after = list(others.filter(end__gt=end).order_by("end", "id")[: episodes.LOOK_BACK])
    if after and not is_live(capture):
        return  # late, and newer evidence has overtaken it

    # What belonged to an episode that has ended does not count towards the next.
    ended = machine.alarms.filter(data_problem=False, ended_at__isnull=False)
    before = list(others.filter(end__lte=end)[: episodes.LOOK_BACK])[::-1]
    spent = set(
        ended.filter(id__in=[p.alarm_id for p in before + after if p.alarm_id]).values_list(
            "id", flat=True
        )
    )
    before = [p for p in before if p.alarm_id not in spent]
    after = [p for p in after if p.alarm_id not in spent]

    fault = machine.alarms.active().filter(data_problem=False).first()
    data = machine.alarms.active().filter(data_problem=True).first()
    sparse = _is_sparse(capture)
    for new in predictions:
        evidence = episodes.onset(before, new, after if new is predictions[-1] else ())
        if sparse and new.clear and not new.disturbance:
            evidence = evidence or [new]
        # Time that newer predictions have already counted is not counted again.
        normal_s = 0.0 if after or data else episodes.normal_time_s(before, new)
        fault = _follow_fault(fault, new, evidence, normal_s)
        before = [*before, new][-episodes.LOOK_BACK :]
        if fault is None:
            before = [p for p in before if p.alarm_id is None]
        if not after:
            data = _follow_data(data, before or [new])
    if fault:
        fault.save(update_fields=["normal_s"])


def _follow_fault(
    alarm: Alarm | None, new: Prediction, evidence: Sequence[Prediction], normal_s: float
) -> Alarm | None:
    if evidence:
        if alarm is None:
            alarm = alarms.raise_fault(evidence, trigger=new)
        elif episodes.has_worsened(alarm, evidence):
            alarms.alert_again(alarm, evidence)
        alarm.normal_s = 0.0
        unattached = [p for p in evidence if p.alarm_id is None]
        Prediction.objects.filter(id__in=[p.id for p in unattached]).update(alarm=alarm)
        for prediction in unattached:
            prediction.alarm = alarm
    elif alarm:
        alarm.normal_s += normal_s
        if alarm.normal_s >= episodes.OFF_DELAY.total_seconds():
            alarms.return_to_normal(alarm, new.end)
            return None
    return alarm


def _follow_data(alarm: Alarm | None, recent: Sequence[Prediction]) -> Alarm | None:
    new, lost = recent[-1], episodes.data_is_lost(recent)
    if new.verdict == Verdict.NO_DATA:
        if alarm is None and lost:
            return alarms.raise_data_problem(new.machine, new.problem, new.start)
    elif alarm and not lost:
        alarms.return_to_normal(alarm, new.end)
        return None
    return alarm


def _is_sparse(capture: Capture) -> bool:
    earlier = capture.machine.captures.filter(recorded_at__lt=capture.recorded_at)
    previous = earlier.aggregate(at=Max("recorded_at"))["at"]
    return previous is not None and capture.recorded_at - previous > episodes.SPARSE
