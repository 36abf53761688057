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
MIN_TOLD = 0.3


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

    def familiar(self, summary: np.ndarray, shares: np.ndarray, likely: np.ndarray) -> np.ndarray:
        """(window, class). Any other fault that is `likely` may account for a measure too."""
        classes = range(len(self.limits))
        accounted = np.zeros(summary[:, :STEADY_MEASURES].shape, bool)
        for each in classes[1:]:
            own = likely[:, each]
            accounted[own] |= self._distances(summary[own], shares[own], each) <= 1
        within = [(self._distances(summary, shares, each) <= 1) | accounted for each in classes]
        within[0] = self._distances(summary, shares, 0) <= 1
        return np.column_stack([each.all(axis=(1, 2)) for each in within]) & self._told(summary)

    def _distances(self, summary: np.ndarray, shares: np.ndarray, each: int) -> np.ndarray:
        """(window, measure, channel): 1 at the limit. A few readings may stray further."""
        off = np.abs(summary[:, :STEADY_MEASURES] - self.centre[each])
        return np.fmax(off * np.sqrt(shares[:, None]) / (self.spread[each] * self.limits[each]), 0)

    def _told(self, summary: np.ndarray) -> np.ndarray:
        """(window, class): whether what tells of a class was measured; else it is only a guess."""
        off = np.abs(self.centre - self.centre[0]) / self.spread
        telling = np.square(np.fmax(off - TELLING, 0)).reshape(len(off), -1)
        measured = ~np.isnan(summary[:, :STEADY_MEASURES]).reshape(len(summary), -1)
        return measured @ telling.T >= MIN_TOLD * telling.sum(axis=1)
