"""How hard a machine is working, where no channel is marked to say so, and its usual loads."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.polynomial import polynomial

from ml_core.results import RUNNING
from ml_core.sensors import rolling, statistics
from ml_core.sensors.hmm import GaussianHmm

AGREEMENT = 0.9  # the correlation of channels that follow one load
MIN_TRAVEL = 0.1  # of a channel's level
MIN_REACH = 0.25  # past the loads seen, as a share of their range
MAX_VOTERS = 5
MAX_LOADS = 5
MAX_HMM_ROWS = 6000
HMM_SEQUENCE_ROWS = 100
FILTER_ROWS = 8
MIN_SHARE = 0.04  # of the time, for a load to have a name
MIN_DWELL_ROWS = 10
MIN_SEPARATION = 2.2  # of neighbouring loads, in the sum of their spreads


@dataclass(frozen=True)
class Gauge:
    """The channels that move together each give a load, and the median stands.

    A faulty channel is outvoted, so it is judged at the load that the others show.
    """

    voters: np.ndarray  # (voter,) channel numbers, the most precise first
    bounds: np.ndarray  # (2, voter): the lowest and highest healthy readings
    curves: np.ndarray  # (3, voter): the load, as a parabola in the voter's place between them
    errors: np.ndarray  # (voter,): how far each one's load is from the first one's
    reach: float

    @classmethod
    def fit(cls, values: np.ndarray, candidates: np.ndarray) -> Self | None:
        low, high = statistics.quantiles(values, [0.002, 0.998])
        usable = np.flatnonzero(candidates & (high - low > MIN_TRAVEL * np.abs([low, high]).max(0)))
        places = ((values[:, usable] - low[usable]) / (high - low)[usable]).clip(0, 1)
        moving = _comes_and_goes(places)
        usable, places = usable[moving], places[:, moving]
        strength = np.abs(statistics.correlations(places - statistics.mean(places)))
        support = np.where(strength > AGREEMENT, strength, 0).sum(axis=1)
        if support.max(initial=0) <= 1:
            return None
        nearest = np.argsort(-strength[support.argmax()], kind="stable")[:MAX_VOTERS]
        chosen = nearest[strength[support.argmax(), nearest] > AGREEMENT]
        # Of two that disagree, the one that gets to a new load first is the better guide.
        lead = max(chosen, key=lambda voter: _promptness(places[:, voter]))
        curves, errors = [], []
        for place in places.T[chosen]:
            both = ~np.isnan(place + places[:, lead])
            design = polynomial.polyvander(place[both], 2)
            curves.append(np.linalg.lstsq(design, places[both, lead], rcond=1e-3)[0])
            errors.append(statistics.rms(design @ curves[-1] - places[both, lead]))
        order = np.argsort(errors)
        voters = usable[chosen[order]]
        # A load that keeps to the middle of its range has shown the ends of it only by chance.
        reach = max(MIN_REACH, float(np.mean(np.abs(places[:, lead] - 0.5) < 0.25)))
        bounds = np.array([low[voters], high[voters]])
        return cls(voters, bounds, np.array(curves)[order].T, np.array(errors)[order], reach)

    def load(self, values: np.ndarray) -> np.ndarray:
        """(row, 1) from about 0 to 1, or NaN where no voter has a reading."""
        low, high = self.bounds
        places = (values[:, self.voters] - low) / (high - low)
        inside, direction = places.clip(0, 1), np.sign(self.curves[1:].sum(axis=0))
        votes = polynomial.polyval(inside, self.curves, tensor=False)
        votes = (votes + direction * (places - inside)).clip(-self.reach, 1 + self.reach)
        counts = (~np.isnan(votes)).sum(axis=1, keepdims=True)
        middles = np.hstack([np.maximum(counts - 1, 0) // 2, counts // 2])
        lower, upper = np.take_along_axis(np.sort(votes, axis=1), middles, axis=1).T
        best = votes[np.arange(len(votes)), self._best(values)]
        return best.clip(lower, upper)[:, None]

    def blur(self, values: np.ndarray) -> np.ndarray:
        """(row,): how much less exact the load is for want of the better voters."""
        return self.errors[self._best(values)]

    def _best(self, values: np.ndarray) -> np.ndarray:
        return np.isnan(values[:, self.voters]).argmin(axis=1)


def _comes_and_goes(places: np.ndarray) -> np.ndarray:
    """Whether each channel moves as a load does. One that only creeps one way is drifting."""
    blocks = np.array([statistics.mean(block) for block in np.array_split(places, 20)])
    moves = np.abs(np.nan_to_num(np.diff(blocks, axis=0)))
    leap = (moves[1:] + moves[:-1]).max(axis=0) > 0.6
    return leap | (moves.sum(axis=0) > 1.8) | (_spread(blocks) < _spread(places) / 2)


def _spread(values: np.ndarray) -> np.ndarray:
    return statistics.rms(values - statistics.mean(values))


def _promptness(place: np.ndarray) -> float:
    """How far a channel's largest changes stand above its noise."""
    jumps = np.abs(np.diff(place[~np.isnan(place)]))
    return float(np.quantile(jumps, 0.999) / (np.median(jumps) + 1e-3))


@dataclass(frozen=True)
class Loads:
    """The distinct loads that a machine dwells at, as the states of a Gaussian HMM."""

    hmm: GaussianHmm

    @classmethod
    def fit(cls, load: np.ndarray, seed: int) -> Self | None:
        """From (row, 1), between 0 and 1. None if it has one load, or moves through them freely."""
        load = load[~np.isnan(load[:, 0])]
        sequences = np.split(load, range(HMM_SEQUENCE_ROWS, len(load), HMM_SEQUENCE_ROWS))
        sequences = sequences[:: 1 + len(load) // MAX_HMM_ROWS]
        found = None
        for states in range(2, MAX_LOADS + 1):
            hmm = GaussianHmm.fit(sequences, states, min_variance=1e-3, seed=seed, iterations=15)
            if _distinct(hmm, np.concatenate(hmm.viterbi(sequences))):
                found = cls(hmm)
        return found

    def names(self, load: np.ndarray, ends: np.ndarray) -> list[str]:
        """The likeliest state at each end, given the rows up to it. A new load has no name."""
        recent = rolling.windows(load, ends, FILTER_ROWS)
        likeliest = np.array(self.hmm.filter(list(recent)).posteriors)[:, -1].argmax(axis=1)
        ranks = self.hmm.means[:, 0].argsort().argsort()[likeliest]
        squares = np.square(recent[:, :, 0] - self.hmm.means[likeliest])
        near = (squares < 16 * self.hmm.variances[likeliest]).any(axis=1)
        return [f"load {r + 1}" if n else RUNNING for r, n in zip(ranks, near, strict=True)]


def _distinct(hmm: GaussianHmm, path: np.ndarray) -> bool:
    order = hmm.means[:, 0].argsort()
    means, spreads = hmm.means[order, 0], np.sqrt(hmm.variances[order, 0])
    return bool(
        (np.diff(means) > MIN_SEPARATION * (spreads[1:] + spreads[:-1])).all()
        and np.bincount(path, minlength=len(means)).min() >= MIN_SHARE * len(path)
        and np.diag(hmm.transitions).min() >= 1 - 1 / MIN_DWELL_ROWS
    )
