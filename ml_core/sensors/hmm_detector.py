"""The `hmm` method: how surprising the latest readings are, after those before them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from ml_core.detector import Evidence, Job
from ml_core.sensors import statistics
from ml_core.sensors.detector import History, SensorDetector
from ml_core.sensors.hmm import GaussianHmm
from ml_core.sensors.profile import Profile, Windows
from ml_core.sensors.yardstick import Healthy, Yardstick, levels, recent

MAX_STATES = 8
ROWS_PER_STATE = 100
MAX_CELLS = 300_000  # learned from
MIN_SPREAD, MIN_JITTER_SHARE = 0.1, 0.5  # so that no state is one value of a coarse channel
UNSEEN = 1e-3  # the chance of a move that the history did not show


@dataclass(frozen=True)
class Regimes:
    """The states that one machine's residuals move between."""

    noise: np.ndarray  # (channel,): the part of a residual's spread that averages away
    hmm: GaussianHmm
    yardstick: Yardstick

    @classmethod
    def fit(cls, profile: Profile, history: History, seed: int) -> Self:
        healthy = Healthy.split(history.windows.residuals)
        quantum = (profile.resolution / profile.conditions.first.unit)[profile.judged]
        jitter = np.maximum(statistics.noise(history.residuals), quantum)
        hmm = GaussianHmm.fit(
            healthy.kept[:: 1 + healthy.kept.size // MAX_CELLS],
            min(1 + len(healthy.kept) // ROWS_PER_STATE, MAX_STATES),
            min_variance=np.maximum(MIN_JITTER_SHARE * jitter, MIN_SPREAD) ** 2,
            seed=seed,
        )
        hmm = replace(
            hmm,
            start=_open_minded(hmm.start),
            transitions=_open_minded(hmm.transitions),
            variances=hmm.variances + healthy.wander**2,
        )
        random = np.random.default_rng(seed)
        return cls(
            profile.noise,
            hmm,
            Yardstick.fit(partial(_distances, profile.noise, hmm), healthy, random),
        )

    def deviation(self, windows: np.ndarray) -> np.ndarray:
        return self.yardstick.deviation(partial(_distances, self.noise, self.hmm), windows)


@dataclass(frozen=True)
class HmmDetector(SensorDetector):
    regimes: dict[str, Regimes]

    @classmethod
    def learn(cls, profile: Profile, history: History, job: Job) -> Regimes:
        return Regimes.fit(profile, history, job.seed % 2**63)

    def score(self, machine: str, batch: Windows) -> Evidence:
        return Evidence(self.regimes[machine].deviation(batch.residuals))


def _distances(noise: np.ndarray, hmm: GaussianHmm, windows: np.ndarray) -> np.ndarray:
    """(view, window), in standard deviations.

    First the predictive density of whole rows. Then, so that many healthy channels cannot hide
    one, the worst channel's level and scatter against the states that the machine was in.
    """
    posteriors, log_density = map(np.array, hmm.filter(windows))
    measured = ~np.isnan(windows)
    log_peak = measured @ np.log(2 * np.pi * hmm.variances.min(axis=0)) / -2
    counts = measured.sum(axis=2)
    surprise = 2 * np.maximum(log_peak - log_density, 0) / np.where(counts, counts, np.nan)
    z = (windows - posteriors @ hmm.means) / np.sqrt(posteriors @ hmm.variances)
    squares = recent(surprise[:, :, None])[0], np.square(levels(z, noise)), recent(np.square(z))[0]
    return np.sqrt([np.fmax.reduce(view, axis=1, initial=0) for view in squares])


def _open_minded(probabilities: np.ndarray) -> np.ndarray:
    return (1 - UNSEEN) * probabilities + UNSEEN / probabilities.shape[-1]
