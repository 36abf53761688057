"""Whether a window is like a class's examples at all. A network cannot be trusted to say."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml_core.sensors import statistics
from ml_core.sensors.features import STEADY_MEASURES

MARGIN, USUAL_SHARE = 1.25, 0.99
MIN_LIMIT = 4.0  # spreads
MIN_SPREAD = 0.1
TELLING = 2.0  # of its spreads, by which a class's measure must be off to tell of it
MIN_TOLD, MIN_TOLD_TO_FLAG = 0.3, 0.8  # of what tells of a class, to name it or raise it alone
SEVERITIES = (0.35, 0.6, 1.7, 3.0)  # times the shift in its examples
SCALED_LIMIT = 0.7  # of the usual, as such a fault was never seen


@dataclass(frozen=True)
class Gates:
    """Of the measures that do not depend on the load. Class 0 is `normal`."""

    centre: np.ndarray  # (class, measure, channel)
    spread: np.ndarray
    limits: np.ndarray  # (class,), in spreads

    @classmethod
    def fit(
        cls,
        summary: np.ndarray,
        shares: np.ndarray,
        targets: np.ndarray,
        splits: list[tuple[np.ndarray, np.ndarray]],
    ) -> Self:
        """From (window, measure, channel), (window, channel) and (window, class).

        Each limit is set by how far the class's held-out windows were from its others, in the
        middle fold: the one that held out a fault's onset says little of gates that have seen it.
        """
        reached = [
            cls._around(summary[kept], targets[kept])._reach(
                summary, shares, targets & held[:, None]
            )
            for kept, held in splits
        ]
        usual = statistics.quantiles(np.reshape(reached, (-1, targets.shape[1])), [0.5])[0]
        gates = cls._around(summary, targets)
        reach = np.fmax(usual, gates._reach(summary, shares, targets))
        return replace(gates, limits=np.fmax(MARGIN * reach, MIN_LIMIT))

    def _reach(self, summary: np.ndarray, shares: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """(class,): the distance that nearly all of its windows stay within; NaN if it has none."""
        found = np.full(targets.shape, np.nan)
        for each, own in enumerate(targets.T):
            found[own, each] = self._distances(summary[own], shares[own], each).max(axis=(1, 2))
        return statistics.quantiles(found, [USUAL_SHARE])[0]

    @classmethod
    def _around(cls, summary: np.ndarray, targets: np.ndarray) -> Self:
        members = [summary[own, :STEADY_MEASURES] for own in targets.T]
        centre = np.array([statistics.mean(each) for each in members])
        spread = np.array([statistics.rms(each - statistics.mean(each)) for each in members])
        # A few examples vary less than their class will, which is at least as much as health does.
        spread = np.fmax(np.fmax(spread, spread[0]), MIN_SPREAD)
        return cls(np.where(np.isnan(centre), centre[0], centre), spread, np.ones(len(centre)))

    def familiar(
        self, summary: np.ndarray, shares: np.ndarray, likely: np.ndarray, flagged: np.ndarray
    ) -> np.ndarray:
        """(window, class). Any other fault that is `likely` may account for a measure too.

        `flagged` is (window,): whether the baseline flags it, so that only its name is at stake.
        """
        classes = range(len(self.limits))
        accounted = np.zeros(summary[:, :STEADY_MEASURES].shape, bool)
        for each in classes[1:]:
            own = likely[:, each]
            accounted[own] |= self._within(summary[own], shares[own], each)
        within = [self._distances(summary, shares, 0) <= 1]
        for each in classes[1:]:
            within.append((self._distances(summary, shares, each) <= 1) | accounted)
        found = np.column_stack([each.all(axis=(1, 2)) for each in within])
        # A faint class stands out nowhere, so before it flags a window, every little counts.
        sure = flagged[:, None] | (self._told(summary, 0) >= MIN_TOLD_TO_FLAG)
        sure[:, 0] = True
        return found & sure & (self._told(summary, TELLING) >= MIN_TOLD)

    def _within(self, summary: np.ndarray, shares: np.ndarray, each: int) -> np.ndarray:
        """(window, measure, channel), for the fault as taught, or as a whole milder or worse."""
        within = self._distances(summary, shares, each) <= 1
        centre, spread = self.centre[each, 0], self.spread[each, 0]
        telling = np.abs(centre - self.centre[0, 0]) > TELLING * spread
        for severity in SEVERITIES:
            scaled = np.where(telling, np.arcsinh(severity * np.sinh(centre)), centre)
            off = np.abs(summary[:, 0] - scaled) / (spread * self.limits[each] * SCALED_LIMIT)
            fits = ~(off[:, telling] > 1).any(axis=1, keepdims=True)
            within[:, 0] |= fits & telling
        return within

    def _distances(self, summary: np.ndarray, shares: np.ndarray, each: int) -> np.ndarray:
        """(window, measure, channel): 1 at the limit. A few readings may stray further."""
        off = np.abs(summary[:, :STEADY_MEASURES] - self.centre[each])
        return np.fmax(off * np.sqrt(shares[:, None]) / (self.spread[each] * self.limits[each]), 0)

    def _told(self, summary: np.ndarray, least: float) -> np.ndarray:
        """(window, class): the share that was measured of what is so many spreads off in it."""
        off = np.abs(self.centre - self.centre[0]) / self.spread
        telling = np.square(np.fmax(off - least, 0)).reshape(len(off), -1)
        measured = ~np.isnan(summary[:, :STEADY_MEASURES]).reshape(len(summary), -1)
        return 1 - ~measured @ telling.T / np.fmax(telling.sum(axis=1), 1e-9)
