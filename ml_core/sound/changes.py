"""Views of how far a window is from the middle of a machine's healthy ones.

Each view scores 0 for the usual and 1 at its limit. Limits come from healthy windows that were
held out, with floors so that near-identical clips cannot collapse them.
"""

from dataclasses import dataclass

import numpy as np

from ml_core.covariance import Covariance
from ml_core.holdout import held_out
from ml_core.sound.features import Profile

GAIN_DB = 2.5  # the drift of a microphone that is no fault of the machine's
SIGMAS = 3.0
SMOOTHING = np.full(25, 1 / 25, np.float32)  # a moving average over 100 Hz


@dataclass(frozen=True)
class Signature:
    """How far the machine's own resonances and tones have grown or faded.

    Plant noise changes from clip to clip while they do not, so a matched filter measures them to
    a fraction of a dB. Microphone gain moves them too, but it moves the overall level as much: any
    small gain that brings the level back to a healthy one is given the benefit of the doubt.
    """

    mean: np.ndarray  # (bin,)
    weights: np.ndarray  # (bin,), scaled so that the limit is 1
    levels: np.ndarray  # healthy overall levels

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray) -> "Signature":
        def growth(kept: np.ndarray, held: np.ndarray) -> np.ndarray:
            mean, weights = cls._matched_filter(healthy.fine[kept])
            return np.abs((healthy.fine[held] - mean) @ weights)

        mean, weights = cls._matched_filter(healthy.fine)
        levels = np.quantile(healthy.level(), np.linspace(0, 1, 64), method="nearest")
        return cls(mean, weights / _limit(held_out(folds, growth), min_sigma=1.0), levels)

    @staticmethod
    def _matched_filter(fine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        covariance = Covariance.fit(fine, rank=96)
        smooth = np.convolve(
            np.pad(covariance.mean, len(SMOOTHING) // 2, "edge"), SMOOTHING, "valid"
        )
        structure = covariance.mean - smooth
        weights = covariance.weights(structure)
        return covariance.mean, weights / np.sqrt(max(weights @ structure, 1e-6))

    def score(self, profile: Profile) -> np.ndarray:
        growth = (profile.fine - self.mean) @ self.weights
        gains = profile.level()[:, None] - self.levels
        # Past the tolerance the benefit tapers off, so that the score has no step in it.
        gains = np.sign(gains) * np.clip(3 * GAIN_DB - 2 * np.abs(gains), 0, np.abs(gains))
        excused = np.abs(growth[:, None] - gains * self.weights.sum()).min(axis=1)
        return np.minimum(np.abs(growth), excused)


@dataclass(frozen=True)
class Shape:
    """How unlike the healthy ones the spectrum of the loudest moments is, gain aside."""

    covariance: Covariance
    usual: float  # log distance
    allowance: float

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray) -> "Shape":
        def learn(peak: np.ndarray) -> Covariance:
            return Covariance.fit(peak, rank=32, gain_db=GAIN_DB)

        peak = healthy.peak
        distances = np.log(
            held_out(folds, lambda kept, held: learn(peak[kept]).distance(peak[held]))
        )
        usual = float(np.median(distances))
        return cls(learn(peak), usual, _limit(distances - usual, min_sigma=0.25))

    def score(self, profile: Profile) -> np.ndarray:
        return (np.log(self.covariance.distance(profile.peak)) - self.usual) / self.allowance


@dataclass(frozen=True)
class Knocks:
    """How much more any band jumps for a few milliseconds than it does when healthy."""

    usual: np.ndarray  # (band,)
    allowance: np.ndarray  # (band,)

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray) -> "Knocks":
        # Six, not three: jumps are heavy-tailed, and this is the largest of many bands.
        allowance = 6 * np.sqrt(healthy.knock.var(axis=0, ddof=1) + 0.3**2)
        return cls(np.median(healthy.knock, axis=0), allowance)

    def score(self, profile: Profile) -> np.ndarray:
        return ((profile.knock - self.usual) / self.allowance).max(axis=1)


def _limit(deviations: np.ndarray, min_sigma: float) -> float:
    """Three sigmas of held-out deviations, and up to half as much again for a heavy tail."""
    size = np.abs(deviations)
    # Capped, so that a few windows of another mode do not blunt the view for the main one.
    capped = np.minimum(size, 6 * np.median(size))
    limit = SIGMAS * max(float(np.sqrt(np.mean(capped**2))), min_sigma)
    return float(np.clip(np.quantile(deviations, 0.995, method="lower"), limit, 1.5 * limit))
