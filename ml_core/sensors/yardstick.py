"""From a learned method's own distance to a deviation, whatever share of a window is missing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml_core.sensors import statistics

RECENT = 10  # readings of each channel, that a verdict is mostly about
FOLDS, BLOCKS = 5, 50
TRIALS, MAX_TRIAL_CELLS = 2000, 1_500_000  # windows in one measurement of a limit
QUANTILE = 0.995
MARGIN = 1.3  # beyond what healthy windows reached
GRADES = 5  # of coverage, below that of the history

Distance = Callable[[np.ndarray], np.ndarray]  # (window, row, channel) to (view, window), from 0


class Healthy(NamedTuple):
    """One machine's residuals, as (window, row, channel)."""

    kept: np.ndarray  # to learn from
    held: np.ndarray  # to set limits by
    wander: np.ndarray  # (channel,): the part of a spread of 1 that the history has yet to show

    @classmethod
    def split(cls, windows: np.ndarray) -> Self:
        """Windows come in time order and overlap, so blocks are held out, with a gap after each."""
        count, rows, _ = windows.shape
        block = max(count // BLOCKS, min(rows, count // FOLDS), 1)
        place = np.arange(count) % (FOLDS * block)
        kept, held = place >= block + min(rows - 1, block), place < block
        seen = statistics.mean(statistics.mean(np.square(windows), axis=1))
        wander = np.sqrt(np.fmax(1 - seen, 0)) * (rows > 1)
        return cls(windows[kept if kept.any() else held], windows[held], wander)

    def widened(self, windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """As they might read once their channels had wandered."""
        return windows + self.wander * random.normal(size=(len(windows), 1, len(self.wander)))


@dataclass(frozen=True)
class Yardstick:
    """Few readings stray further by chance than many, so the limit follows a window's coverage."""

    coverages: np.ndarray  # (grade,), rising
    limits: np.ndarray  # (view, grade)

    @classmethod
    def fit(cls, distance: Distance, healthy: Healthy, random: np.random.Generator) -> Self:
        def reach(windows: np.ndarray) -> np.ndarray:
            """(view,). Wander is an allowance already, so it gets no margin on top."""
            seen, widened = distance(windows), distance(healthy.widened(windows, random))
            return np.quantile([MARGIN * seen, widened], QUANTILE, axis=2).max(axis=0).clip(1e-6)

        held = trials(healthy.held)
        # What was learned from can only raise the limit: it may hold a rare, harmless event.
        limits = [np.maximum(reach(held), reach(trials(healthy.kept)))]
        coverages = [np.median(_coverage(held))]
        thinned = _thinned(held, random)
        coverage = _coverage(thinned)
        order = np.argsort(-coverage, kind="stable")
        order = order[(coverage[order] > 0) & (coverage[order] < coverages[0])]
        for grade in filter(len, np.array_split(order, GRADES)):
            coverages.append(coverage[grade].mean())
            limits.append(np.maximum(limits[-1], reach(thinned[grade])))
        return cls(np.array(coverages[::-1]), np.array(limits[::-1]).T)

    def deviation(self, distance: Distance, windows: np.ndarray) -> np.ndarray:
        coverage = _coverage(windows)
        limits = [np.interp(coverage, self.coverages, view) for view in self.limits]
        return (distance(windows) / limits).max(axis=0)


def trials(windows: np.ndarray) -> np.ndarray:
    """A bounded number of them, evenly spaced, and repeated if they are few."""
    count = np.clip(MAX_TRIAL_CELLS // windows[0].size, TRIALS // 40, TRIALS)
    return windows[np.arange(count) * len(windows) // count]


def levels(windows: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """(window, channel): the mean of the latest readings, in its own standard deviations."""
    mean, count = recent(windows)
    return mean / np.sqrt(1 - noise**2 + noise**2 / np.maximum(count, 1))


def recent(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(window, channel): the mean of each channel's latest readings or NaN, and their number.

    The highest and the lowest are left out if there are others, as one wild reading is no fault.
    """
    measured = ~np.isnan(windows)
    latest = measured & (measured[:, ::-1].cumsum(axis=1)[:, ::-1] <= RECENT)
    ranked = np.sort(np.where(latest, windows, np.nan), axis=1)[:, :RECENT]  # NaN sorts last
    count, rank = latest.sum(axis=1, keepdims=True), np.arange(ranked.shape[1])[:, None]
    ranked[(count > 2) & ((rank == 0) | (rank == count - 1))] = np.nan
    return statistics.mean(ranked, axis=1), count[:, 0]


def _coverage(windows: np.ndarray) -> np.ndarray:
    return (~np.isnan(windows)).sum(axis=1).clip(max=RECENT).mean(axis=1)


def _thinned(windows: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each window twice: with a random share of its cells blank, and of its whole channels."""
    share = random.random((len(windows), 1, 1))
    draws = random.random(windows.shape), random.random(windows[:, :1].shape)
    return np.concatenate([np.where(draw < share, np.nan, windows) for draw in draws])
