"""The rules of an episode: when it opens, worsens and ends. No database here.

Predictions come in time order.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median

from detection.models import Alarm, Prediction
from ml_core.alarming import (
    CLEAR_CHANCE,
    DISTURBED_CHANCE,
    OFF_DELAY,
    ON_DELAY,
    SPARSE,
    UNCLEAR_CHANCE,
)
from ml_core.examples import BACKGROUND
from ml_core.results import OFF, Kind, Verdict

LASTING = 9  # windows of a disturbance, of which no two in a row are normal
LOOK_BACK = LASTING + 1
DEADBAND = 0.85  # of the threshold
BLIP = timedelta(minutes=1)  # readings come often, and a shorter problem with them is none
MEDIUM_COST, HIGH_COST = 2, 7  # expected, in false alarms
WORSE = 1.0  # above the score that people were last alerted to: about twice the deviation


def onset(
    before: Sequence[Prediction], new: Prediction, after: Sequence[Prediction] = ()
) -> list[Prediction]:
    """The flagged predictions that, with `new`, complete the on-delay; none if it is not complete.

    Clips can be scored out of order, so `new` may have neighbours on both sides. Those with no
    data, or of a machine at rest, are not among them.
    """
    if not new.flagged or new.at_rest:
        return []
    if new.limits:  # someone drew that line, and one crossing is what they asked to hear of
        return [new]
    if new.kind == Kind.PHOTO and not new.disturbance:  # the next is of another part
        return [new]
    if new.disturbance:
        spell = [*_spell(before[: -LOOK_BACK - 1 : -1])[::-1], new, *_spell(after[:LOOK_BACK])]
        return [p for p in spell if p.flagged] if len(spell) >= LASTING else []
    needed, of = ON_DELAY
    earlier = before[-(of - 1) :]
    around = [*earlier, new, *after[: of - 1]]
    for first in range(len(earlier) + 1):
        # A look-alike of a known disturbance is no second opinion on something else.
        counted = [p for p in around[first : first + of] if p.flagged and not p.disturbance]
        if len(counted) >= needed:
            return counted
    return []


def _spell(nearest_first: Sequence[Prediction]) -> Sequence[Prediction]:
    """As far as the flags reach. A hiss that is close to the limit is not flagged every time."""
    reach = 0
    for place, prediction in enumerate(nearest_first):
        if prediction.flagged and place <= reach + 1:
            reach = place + 1
    return nearest_first[:reach]


def data_is_troubled(recent: Sequence[Prediction]) -> bool:
    needed, of = ON_DELAY
    return sum(bool(p.problem) for p in recent[-of:]) >= needed


def has_lasted(since: datetime, new: Prediction) -> bool:
    return new.capture_id is not None or new.end - since >= BLIP


def problem_has_changed(alarm: Alarm, recent: Sequence[Prediction]) -> bool:
    """Whether another problem has lasted a while. One that flickers must not alert each time."""
    problems = {p.problem for p in recent[-LOOK_BACK:]}
    return len(problems) == 1 and alarm.problem not in problems


def has_stopped(previous: Prediction | None, new: Prediction) -> bool:
    return new.state == OFF and previous is not None and previous.state != OFF


def cannot_wait(previous: Prediction | None, new: Prediction) -> bool:
    """Whether one clip is enough: it is clearly wrong, and the next is hours away."""
    sparse = previous is not None and new.start - previous.end > SPARSE
    return sparse and new.clear and not new.disturbance and not new.at_rest


def flickers(before: Sequence[Prediction], new: Prediction) -> bool:
    """Whether it is normal only just, and was flagged a moment ago."""
    near = (new.score or 0) > DEADBAND * (new.threshold or 1)
    return near and any(p.flagged for p in before[-LOOK_BACK:])


def count_normal_time(alarm: Alarm, previous: Prediction | None, new: Prediction) -> bool:
    """Credit an alarm with the normal running that `new` shows; say whether that is now enough.

    The time between two normal captures counts, but not a gap in readings. No time counts twice, or
    from before the evidence.
    A fault that one kind of signal showed is not cleared by another, which may be blind to it.
    """
    if _is_well(new) and new.kind == alarm.kind and alarm.counted_to and new.end > alarm.counted_to:
        since = max(previous.end, new.start) if previous else new.start
        if previous and _is_well(previous) and new.kind != Kind.SENSORS:
            since = previous.end
        alarm.normal_s += max(0.0, (new.end - max(since, alarm.counted_to)).total_seconds())
        alarm.counted_to = new.end
    return alarm.normal_s >= OFF_DELAY.total_seconds()


def has_lapsed(alarm: Alarm, new: Prediction) -> bool:
    """Whether an alarm on a part is over, and `new` is another matter.

    Photos come only when there are parts, so it may never see its 30 minutes of good ones. And
    that one part was flagged wrongly says nothing of the next.
    """
    old = new.end - (alarm.flagged_to or new.end) > OFF_DELAY
    return alarm.kind == Kind.PHOTO and (old or alarm.overridden)


def _is_well(prediction: Prediction) -> bool:
    return prediction.verdict == Verdict.NORMAL and not prediction.at_rest


def is_disturbance(evidence: Sequence[Prediction]) -> bool:
    return 2 * sum(p.disturbance for p in evidence) > len(evidence)


def chances(evidence: Sequence[Prediction]) -> dict[str, float]:
    """How likely each fault is."""
    if is_disturbance(evidence):
        return {BACKGROUND: DISTURBED_CHANCE}
    least = CLEAR_CHANCE if any(p.clear for p in evidence) else 0
    named = [p.chances for p in evidence if p.chances]
    if 2 * len(named) <= len(evidence):
        return {BACKGROUND: max(least, UNCLEAR_CHANCE)}
    names = {name for found in named for name in found}
    return {name: max(least, median(found.get(name, 0) for found in named)) for name in names}


def priority(expected_cost: float) -> Alarm.Priority:
    if expected_cost >= HIGH_COST:
        return Alarm.Priority.HIGH
    return Alarm.Priority.MEDIUM if expected_cost >= MEDIUM_COST else Alarm.Priority.LOW


def steady_score(evidence: Sequence[Prediction]) -> float:
    """A score that most of the evidence reaches, so that one loud clip is not a worsening."""
    return median(p.score or 0.0 for p in evidence)


def steady_faults(evidence: Sequence[Prediction]) -> set[str]:
    """The faults that most of the evidence names."""
    named = [fault for p in evidence for fault in p.faults]
    return {fault for fault in named if 2 * named.count(fault) > len(evidence)}


def steady_limits(evidence: Sequence[Prediction]) -> set[str]:
    """The channels that are past a fixed limit in all of the evidence."""
    return set.intersection(*(set(p.limits or ()) for p in evidence))


def crosses_a_new_limit(alarm: Alarm, evidence: Sequence[Prediction]) -> bool:
    return not steady_limits(evidence) <= set(alarm.alerted_limits)


def has_worsened(alarm: Alarm, evidence: Sequence[Prediction]) -> bool:
    # A disturbance is no news on a machine in alarm, and anything else is on a disturbed one.
    if is_disturbance(evidence):
        return False
    beyond_a_part = alarm.kind == Kind.PHOTO and evidence[-1].kind != Kind.PHOTO
    if alarm.disturbed or alarm.rearmed or beyond_a_part or crosses_a_new_limit(alarm, evidence):
        return True
    new_fault = not steady_faults(evidence) <= set(alarm.alerted_faults)
    lowest = min(p.score or 0.0 for p in evidence)
    return new_fault or lowest > alarm.alerted_score + WORSE
