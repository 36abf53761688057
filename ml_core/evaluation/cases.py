"""A labelled episode, and what each of two models says of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ml_core import alarming, decision
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL, RESERVED
from ml_core.results import AT_REST, FLAGGED, Kind, Prediction, Verdict

SIDES = ("live", "candidate")
Names = tuple[str, ...]


@dataclass(frozen=True)
class Outcome:
    """What a model says of most of an episode. Two are equal if people would be told the same."""

    flagged: bool
    faults: Names = ()
    disturbance: bool = False
    chance: float = field(default=0.0, compare=False)  # that it is a fault
    # Of the windows that it judged: their scores, and how many got each verdict.
    scores: np.ndarray = field(default_factory=lambda: np.empty(0), compare=False, repr=False)
    verdicts: Mapping[Names, int] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(
        cls, windows: Iterable[Prediction], kind: str, rename: Callable[[Names], Names] = tuple
    ) -> "Outcome":
        judged = [w for w in windows if w.score is not None and w.state not in AT_REST]
        if not judged:
            return cls(flagged=False)
        scores = np.array([window.score for window in judged])
        # A stretch of readings begins before its fault shows, so it counts as an alarm would.
        score = (
            alarming.alarm_score(scores)
            if kind == Kind.SENSORS
            else np.quantile(scores, 0.5, method="higher")
        )
        flagged = score > decision.THRESHOLD
        telling = [window for window in judged if (window.verdict in FLAGGED) == flagged]
        [((faults, disturbance), _count)] = Counter(
            (window.faults, window.disturbance) for window in telling
        ).most_common(1)
        chance = float(np.median([_chance(window) for window in telling]))
        verdicts: Counter[Names] = Counter()
        for names, count in Counter(map(_in_words, judged)).items():
            verdicts[rename(names)] += count
        return cls(bool(flagged), rename(faults), disturbance, chance, scores, verdicts)

    @property
    def pages(self) -> bool:
        """What passes for a disturbance alarms late and low, which is no catch of a fault."""
        return self.flagged and not self.disturbance

    def as_json(self) -> dict[str, Any]:
        told = {"flagged": self.flagged, "disturbance": self.disturbance}
        return told | {"faults": list(self.faults)}


@dataclass(frozen=True)
class Case:
    classes: Names  # what its label says, in the words of a folder of examples
    live: Outcome
    candidate: Outcome
    miss_cost: float  # of this fault on this machine, in false alarms
    held_out: bool = True
    novel: bool = False  # a fault that neither model has a name for
    about: Mapping[str, Any] = field(default_factory=dict)  # how the caller finds it again

    @property
    def faults(self) -> Names:
        return tuple(name for name in self.classes if name not in RESERVED)

    @property
    def faulty(self) -> bool:
        return self.classes not in ((NORMAL,), (DISTURBANCE,))

    @property
    def lost(self) -> bool:
        return self.faulty and self.live.pages and not self.candidate.pages

    @property
    def judged(self) -> bool:
        """By either. A fault that only one of them can judge is one that the other misses."""
        return bool(self.live.verdicts or self.candidate.verdicts)

    def is_wrong(self, outcome: Outcome) -> bool:
        """A miss or a false alarm. Health that passes for a disturbance lasts, and so alarms."""
        if self.classes == (NORMAL,):
            return outcome.flagged
        return outcome.pages != self.faulty


def is_novel(classes: Names, known: Iterable[str]) -> bool:
    return set(classes).isdisjoint({NORMAL, DISTURBANCE, *known} - {BACKGROUND})


def _in_words(window: Prediction) -> Names:
    """Those of a label."""
    if window.verdict == Verdict.NORMAL:
        return (NORMAL,)
    return window.faults or ((DISTURBANCE,) if window.disturbance else (BACKGROUND,))


def _chance(window: Prediction) -> float:
    """The classifier's calibrated chance of any fault, or the round one of a deviation."""
    assert window.evidence
    evidence, place = window.evidence
    log_odds = max((each[place] for each in evidence.odds.values()), default=-np.inf)
    chance = decision.chance(log_odds)
    if window.disturbance:
        return alarming.DISTURBED_CHANCE
    if window.clear:
        return max(chance, alarming.CLEAR_CHANCE)
    unnamed = window.verdict == Verdict.UNKNOWN
    return max(chance, alarming.UNCLEAR_CHANCE) if unnamed else chance
