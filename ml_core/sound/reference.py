"""One machine's healthy sound, at one clip length and one bandwidth."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml_core import holdout
from ml_core.sound.changes import Knocks, Shape, Signature
from ml_core.sound.features import Profile
from ml_core.sound.novelties import Level, Noise, Squeals, Tones

FOLDS = 10
MAX_MODES = 24
COPY_DB = 0.25  # chance alone puts two recordings' spectra further apart than this
ODD = 0.6  # of the limit: a healthy window past this, though trained on, is a mode of its own


@dataclass(frozen=True)
class Reference:
    seconds: float
    top_hz: float
    signature: Signature
    shape: Shape
    knocks: Knocks
    level: Level
    tones: Tones
    squeals: Squeals
    noise: Noise
    centres: Profile  # the healthy mean, then the healthy windows that are least like it

    @classmethod
    def fit(
        cls, healthy: Profile, episodes: Sequence[Hashable], seconds: float, top_hz: float
    ) -> "Reference":
        healthy = healthy.below(top_hz)
        folds = holdout.assign([episodes[index] for index in _originals(healthy)], FOLDS)
        mean = Profile(*(field.mean(axis=0, keepdims=True) for field in healthy))
        reference = cls(
            seconds,
            top_hz,
            Signature.fit(healthy, folds),
            Shape.fit(healthy, folds),
            Knocks.fit(healthy, folds),
            Level.fit(healthy, folds),
            Tones.fit(healthy, folds, seconds),
            Squeals.fit(healthy, folds),
            Noise.fit(healthy, folds),
            centres=mean,
        )
        for _ in range(MAX_MODES):
            oddness = reference.change(healthy)
            if oddness.max() < ODD:
                break
            oddest = healthy.take(np.array([oddness.argmax()]))
            reference = replace(reference, centres=Profile.join([reference.centres, oddest]))
        return reference

    def score(self, profile: Profile) -> np.ndarray:
        """(window,): the worst of the views, as a multiple of its limit."""
        profile = profile.below(self.top_hz)
        novelties = [
            view.score(profile) for view in (self.level, self.tones, self.squeals, self.noise)
        ]
        return np.maximum.reduce([self.change(profile), *novelties])

    def change(self, profile: Profile) -> np.ndarray:
        """The views that measure from a centre: the mean, or a rarer healthy mode if nearer."""
        from_mean = self._from_mean(profile)
        if len(self.centres.peak) == 1:
            return from_mean
        nearest = self.centres.take(self._nearest_centre(profile))
        # One window is as noisy as the one that it is compared with, hence the root of a half.
        moved = Profile(
            *(
                centres[0] + (field - near) * 0.5**0.5
                for centres, field, near in zip(self.centres, profile, nearest, strict=True)
            )
        )
        is_mean = (nearest.peak == self.centres.peak[0]).all(axis=1)
        return np.where(is_mean, from_mean, np.minimum(from_mean, self._from_mean(moved)))

    def _from_mean(self, profile: Profile) -> np.ndarray:
        views = (self.signature, self.shape, self.knocks)
        return np.maximum.reduce([view.score(profile) for view in views])

    def _nearest_centre(self, profile: Profile) -> np.ndarray:
        def shapes(peak: np.ndarray) -> np.ndarray:
            change = peak - self.centres.peak[0]
            return (change - change.mean(axis=1, keepdims=True)) / self.shape.covariance.spread

        centres = shapes(self.centres.peak)
        return ((centres**2).sum(axis=1) - 2 * shapes(profile.peak) @ centres.T).argmin(axis=1)


def _originals(profile: Profile) -> np.ndarray:
    """For each window, the first that is the same recording, perhaps louder or stored otherwise."""
    shapes = profile.fine - profile.fine.mean(axis=0)
    shapes -= shapes.mean(axis=1, keepdims=True)
    products = shapes @ shapes.T / shapes.shape[1]
    squares = products.diagonal()
    return (squares + squares[:, None] - 2 * products < COPY_DB**2).argmax(axis=1)
