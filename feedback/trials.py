"""What other costs would have done to a machine's recent past. No database here.

A model's evidence does not depend on costs, so it is gathered once and then tried in an instant.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from detection.episodes import OFF_DELAY, ON_DELAY
from ml_core import decision
from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.examples import DISTURBANCE, Span
from ml_core.results import Prediction

WEEK_S = 7 * 86_400
LIMITS = (
    np.arange(14, 20 * decision.CLEAR + 1) / 20
)  # from 0.7; a clear deviation is always flagged
GAP = 3  # times the usual spacing of verdicts: a longer wait is not running time


@dataclass(frozen=True)
class Effect:
    alarms_per_week: float = 0.0
    false_per_week: float = 0.0
    caught: int = 0
    faults: int = 0

    def __add__(self, other: "Effect") -> "Effect":
        return Effect(*map(sum, zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Trial:
    evidence: Evidence  # of the judged windows of its running, in order
    spells_s: np.ndarray  # (window,): the running time that each stands for
    doubted: np.ndarray  # (window,): whether a fault is known or suspected there
    fault_evidence: Evidence  # of the windows of its labelled faults
    episodes: np.ndarray  # (window,) of those: the number of the fault

    @classmethod
    def of(
        cls,
        running: Sequence[tuple[float, Prediction]],
        doubts: Sequence[Span],
        faults: Sequence[Sequence[Prediction]],
    ) -> "Trial":
        """`running` has each window with its time; `doubts` are in order and do not overlap."""
        judged = [(time_s, p.evidence) for time_s, p in running if p.evidence]
        times_s = np.array([time_s for time_s, _evidence in judged])
        waits_s = np.diff(times_s, prepend=times_s[:1])
        usual_s = np.median(waits_s) if len(waits_s) else 0
        episodes = [
            found for windows in faults if (found := [p.evidence for p in windows if p.evidence])
        ]
        return cls(
            Evidence.gather([evidence for _time, evidence in judged]),
            np.where(waits_s > GAP * usual_s, usual_s, waits_s).astype(np.float32),
            np.searchsorted(np.ravel(doubts), times_s) % 2 == 1,
            Evidence.gather([evidence for episode in episodes for evidence in episode]),
            np.repeat(np.arange(len(episodes)), [len(episode) for episode in episodes]),
        )

    @property
    def running_s(self) -> float:
        return float(self.spells_s.sum(dtype=float))

    @property
    def healthy_s(self) -> float:
        return float(self.spells_s[~self.doubted].sum(dtype=float))

    def effect(self, costs: Costs) -> Effect:
        alarms, false = self._alarms(costs)
        flagged = np.bincount(self.episodes, _flags(self.fault_evidence, costs))
        caught = flagged >= np.minimum(np.bincount(self.episodes), ON_DELAY[0])
        weeks = max(self.running_s, 1) / WEEK_S
        return Effect(alarms / weeks, false / weeks, int(caught.sum()), len(caught))

    def limit_for(self, alarms_per_week: float, costs: Costs) -> float:
        """The lowest limit from which on its healthy running raises no more alarms than that."""
        allowed = alarms_per_week * self.healthy_s / WEEK_S
        # A history too short to hold one such alarm cannot vouch for a lower limit.
        limits = LIMITS[(1 if allowed < 1 else 0) <= LIMITS][::-1].tolist()
        chosen = limits[0]
        for limit in limits:
            if self._alarms(replace(costs, limit=limit))[1] > allowed:
                break
            chosen = limit
        return chosen

    def _alarms(self, costs: Costs) -> tuple[int, int]:
        """How many it would have raised by the rules of an episode, and how many of them false."""
        needed, of = ON_DELAY
        flagged = np.flatnonzero(_flags(self.evidence, costs))
        later, earlier = flagged[needed - 1 :], flagged[: max(len(flagged) - needed + 1, 0)]
        onsets = later[later - earlier < of]
        clock_s = np.cumsum(self.spells_s, dtype=float)[onsets]
        opens = np.diff(clock_s, prepend=-np.inf) >= OFF_DELAY.total_seconds()
        real = np.bincount(np.cumsum(opens) - 1, self.doubted[onsets]) > 0
        return len(real), int((~real).sum())


def _flags(evidence: Evidence, costs: Costs) -> np.ndarray:
    """What is like a known disturbance alarms only if it lasts, and is not counted."""
    disturbed = evidence.classes.get(DISTURBANCE, np.zeros(len(evidence.deviation))) > 0
    return (decision.scores(evidence, costs) > decision.THRESHOLD) & ~disturbed
