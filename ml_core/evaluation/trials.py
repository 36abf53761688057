"""What other costs would have done to a machine's recent past.

A model's evidence does not depend on costs, so it is gathered once and then tried in an instant.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from ml_core import decision, spans
from ml_core.alarming import OFF_DELAY, SPARSE, onsets
from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.examples import DISTURBANCE, Span
from ml_core.results import Kind, Prediction

WEEK_S = 7 * 86_400
LIMITS = (
    np.arange(14, 20 * decision.CLEAR + 1) / 20
)  # from 0.7; a clear deviation is always flagged
MORE_FLAGGED = 0.02  # of healthy windows, at the most, for a lower limit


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
    one_is_enough: bool = False  # to open an alarm: each photo is of another part

    @classmethod
    def of(
        cls,
        running: Sequence[tuple[float, Prediction]],
        doubts: Sequence[Span],
        faults: Sequence[Sequence[Prediction]],
        kind: str,
        longest_wait_s: float = 86_400,
    ) -> "Trial":
        """`running` has each window with its time; `doubts` are in order and do not overlap.

        Of a longer wait between windows, the rest is not running time.
        """
        judged = [(time_s, p.evidence) for time_s, p in running if p.evidence]
        times_s = np.array([time_s for time_s, _evidence in judged])
        waits_s = np.diff(times_s, prepend=times_s[:1])
        episodes = [
            found for windows in faults if (found := [p.evidence for p in windows if p.evidence])
        ]
        return cls(
            Evidence.gather([evidence for _time, evidence in judged]),
            np.minimum(waits_s, longest_wait_s).astype(np.float32),
            spans.within(doubts, times_s),
            Evidence.gather([evidence for episode in episodes for evidence in episode]),
            np.repeat(np.arange(len(episodes)), [len(episode) for episode in episodes]),
            one_is_enough=kind == Kind.PHOTO,
        )

    @property
    def running_s(self) -> float:
        return float(self.spells_s.sum(dtype=float))

    @property
    def healthy_s(self) -> float:
        return float(self.spells_s[~self.doubted].sum(dtype=float))

    def effect(self, costs: Costs) -> Effect:
        alarms, false = self._alarms(costs)
        starts = np.flatnonzero(np.diff(self.episodes, prepend=-1))
        faults = np.split(_flags(self.fault_evidence, costs), starts)[1:]
        caught = sum(len(self._onsets(flagged)) > 0 for flagged in faults)
        weeks = max(self.running_s, 1) / WEEK_S
        return Effect(alarms / weeks, false / weeks, caught, len(faults))

    def false_alarms(self, costs: Costs) -> int:
        return self._alarms(costs)[1]

    def limit_for(self, alarms_per_week: float, costs: Costs) -> float:
        """The lowest limit from which on its healthy running raises no more alarms than that."""
        allowed = alarms_per_week * self.healthy_s / WEEK_S
        # Alarms that no limit stops are no reason to raise it, which would only hide faults.
        most = max(allowed, self.false_alarms(replace(costs, limit=LIMITS[-1])))
        most_flagged = self._share_flagged(replace(costs, limit=1)) + MORE_FLAGGED
        chosen = float(LIMITS[-1])
        for limit in LIMITS[(0 if self.has_room(allowed, costs) else 1) <= LIMITS][::-1].tolist():
            priced = replace(costs, limit=limit)
            # A machine that is flagged all the time raises only one alarm.
            if self.false_alarms(priced) > most or self._share_flagged(priced) > most_flagged:
                break
            chosen = limit
        return chosen

    def has_room(self, allowed: float, costs: Costs) -> bool:
        """Whether its history can vouch for a lower limit than was learned.

        It must be long enough to hold one such alarm, and not be full of unexplained ones.
        """
        unexplained = self._alarms(replace(costs, limit=1))[0] - len(np.unique(self.episodes))
        return allowed >= max(unexplained, 1)

    def _onsets(self, flagged: np.ndarray) -> np.ndarray:
        return np.flatnonzero(flagged) if self.one_is_enough else onsets(flagged)

    def _share_flagged(self, costs: Costs) -> float:
        return float(np.mean(_flags(self.evidence, costs) & ~self.doubted))

    def _alarms(self, costs: Costs) -> tuple[int, int]:
        """How many it would have raised by the rules of an episode, and how many of them false."""
        flagged = _flags(self.evidence, costs)
        urgent = (self.spells_s > SPARSE.total_seconds()) & (
            self.evidence.deviation > decision.CLEAR
        )
        places = np.union1d(self._onsets(flagged), np.flatnonzero(flagged & urgent))
        clock_s = np.cumsum(self.spells_s, dtype=float)
        # The wait up to a flagged window is not normal running.
        normal_s = (clock_s - self.spells_s)[places] - np.r_[-np.inf, clock_s[places]][:-1]
        opens = normal_s >= OFF_DELAY.total_seconds()
        real = np.bincount(np.cumsum(opens) - 1, self.doubted[places]) > 0
        return len(real), int((~real).sum())


def _flags(evidence: Evidence, costs: Costs) -> np.ndarray:
    """What is like a known disturbance alarms only if it lasts, and is not counted."""
    disturbed = evidence.classes.get(DISTURBANCE, np.zeros(len(evidence.deviation))) > 0
    return (decision.scores(evidence, costs) > decision.THRESHOLD) & ~disturbed
