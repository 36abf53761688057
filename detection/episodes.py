"""The rules of an episode: when it opens, worsens and ends. No database here.

Each rule takes predictions in time order, with the one in question last unless it says otherwise.
"""

from collections.abc import Sequence
from datetime import timedelta
from statistics import median

from detection.models import Alarm, Prediction
from ml_core.results import Verdict

ON_DELAY = 2, 3  # flagged, of the last
DISTURBANCE_ON_DELAY = 9, 10
LOOK_BACK = DISTURBANCE_ON_DELAY[1]
OFF_DELAY = timedelta(minutes=30)
SPARSE = timedelta(hours=1)  # captures further apart than this cannot wait for a second opinion
WORSE = 1.0  # above the score that people were last alerted to: about twice the deviation


def onset(
    before: Sequence[Prediction], new: Prediction, after: Sequence[Prediction] = ()
) -> list[Prediction]:
    """The flagged predictions that, with `new`, complete the on-delay; none if it is not complete.

    Clips can be scored out of order, so `new` may have neighbours on both sides.
    """
    if not new.flagged:
        return []
    needed, of = DISTURBANCE_ON_DELAY if new.disturbance else ON_DELAY
    earlier = _judged(before)[-(of - 1) :]
    around = [*earlier, new, *_judged(after)[: of - 1]]
    for first in range(len(earlier) + 1):
        flagged = [p for p in around[first : first + of] if p.flagged]
        # A look-alike of a known disturbance is no second opinion on something else.
        counted = flagged if new.disturbance else [p for p in flagged if not p.disturbance]
        if len(counted) >= needed:
            return counted
    return []


def data_is_lost(recent: Sequence[Prediction]) -> bool:
    needed, of = ON_DELAY
    return sum(p.verdict == Verdict.NO_DATA for p in recent[-of:]) >= needed


def normal_time_s(before: Sequence[Prediction], new: Prediction) -> float:
    """How much normal running `new` vouches for. Nothing is known of a stretch with no data."""
    if new.verdict != Verdict.NORMAL:
        return 0.0
    follows_normal = before and before[-1].verdict == Verdict.NORMAL
    return (new.end - (before[-1].end if follows_normal else new.start)).total_seconds()


def priority(evidence: Sequence[Prediction]) -> Alarm.Priority:
    if all(p.disturbance for p in evidence):
        return Alarm.Priority.LOW
    return Alarm.Priority.HIGH if any(p.clear for p in evidence) else Alarm.Priority.MEDIUM


def steady_score(evidence: Sequence[Prediction]) -> float:
    """A score that most of the evidence reaches, so that one loud clip is not a worsening."""
    return median(p.score or 0.0 for p in evidence)


def steady_faults(evidence: Sequence[Prediction]) -> set[str]:
    """The faults that most of the evidence names."""
    named = [fault for p in evidence for fault in p.faults]
    return {fault for fault in named if 2 * named.count(fault) > len(evidence)}


def has_worsened(alarm: Alarm, evidence: Sequence[Prediction]) -> bool:
    new_fault = not steady_faults(evidence) <= set(alarm.faults)
    lowest = min(p.score or 0.0 for p in evidence)
    return new_fault or lowest > (alarm.alerted_score or 0.0) + WORSE


def _judged(predictions: Sequence[Prediction]) -> list[Prediction]:
    return [p for p in predictions if p.verdict != Verdict.NO_DATA]
