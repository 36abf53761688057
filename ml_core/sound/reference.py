"""One machine's healthy sound, at one clip length and one bandwidth."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml_core import holdout
from ml_core.decision import THRESHOLD
from ml_core.examples import MIN_HEALTHY, Example
from ml_core.sound import hums
from ml_core.sound.changes import Knocks, Shape, Signature
from ml_core.sound.features import Profile
from ml_core.sound.hums import Line
from ml_core.sound.novelties import Level, Noise, Squeals, Tones

FOLDS = 10
MAX_MODES = 24
COPY_SHARE = 0.5  # of their grain. Separate recordings of one machine share under a quarter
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
    lines: tuple[Line, ...] = ()  # of approved hums
    hummed: "Reference | None" = None  # of the same windows, with those lines blanked

    @classmethod
    def fit(
        cls, healthy: Profile, examples: Sequence[Example], seconds: float, top_hz: float
    ) -> "Reference":
        """From each window and its example. A new normal that is only a hum moves no limit."""
        healthy, episodes = healthy.below(top_hz), np.array([e.episode for e in examples])

        def learn(kept: np.ndarray, lines: Sequence[Line] = ()) -> Reference:
            windows = healthy.take(kept)
            windows = hums.blanked(lines, windows) if lines else windows
            return cls._fit(windows, episodes[kept].tolist(), seconds, top_hz)

        kept = np.array([not example.exceptional for example in examples])
        if kept.all() or kept.sum() < MIN_HEALTHY:
            return learn(np.ones_like(kept))
        usual = _mean(healthy.take(kept))
        news = [~kept & (episodes == name) for name in np.unique(episodes[~kept])]
        lines = hums.find([healthy.take(members) for members in news], usual)
        trial = learn(kept, lines) if lines else None
        only_hums, tried = [], (kept.sum(), lines)
        for members in news:
            own = healthy.take(members)
            excused = hums.heard(lines, own, usual)
            if trial:
                excused &= trial.score(hums.blanked(lines, own)) <= THRESHOLD
            if 2 * excused.sum() > len(excused):
                only_hums.append(own)
            else:
                kept |= members
        if not (lines := hums.find(only_hums, usual)):
            return learn(np.ones_like(kept))
        hummed = trial if (kept.sum(), lines) == tried else learn(kept, lines)
        return replace(learn(kept), lines=tuple(lines), hummed=hummed)

    @classmethod
    def _fit(
        cls, healthy: Profile, episodes: Sequence[Hashable], seconds: float, top_hz: float
    ) -> "Reference":
        folds = holdout.assign([episodes[index] for index in _originals(healthy)], FOLDS)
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
            centres=_mean(healthy),
        )
        for _ in range(MAX_MODES):
            oddness = reference.change(healthy)
            if oddness.max() < ODD:
                break
            oddest = healthy.take(np.array([oddness.argmax()]))
            reference = replace(reference, centres=Profile.join([reference.centres, oddest]))
        return reference

    @property
    def mean(self) -> Profile:
        return self.centres.take(np.array([0]))

    def score(self, profile: Profile) -> np.ndarray:
        """(window,): the worst of the views, as a multiple of its limit."""
        profile = profile.below(self.top_hz)
        novelties = [
            view.score(profile) for view in (self.level, self.tones, self.squeals, self.noise)
        ]
        worst = np.maximum.reduce([self.change(profile), *novelties])
        if not self.hummed:
            return worst
        without = self.hummed.score(hums.blanked(self.lines, profile))
        return np.where(hums.heard(self.lines, profile, self.mean), without, worst)

    def judging(self, window: Profile) -> tuple["Reference", Profile]:
        """The reference that one window's score comes from, and the window as that sees it."""
        window = window.below(self.top_hz)
        if self.hummed and hums.heard(self.lines, window, self.mean)[0]:
            return self.hummed, hums.blanked(self.lines, window)
        return self, window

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


def _mean(profile: Profile) -> Profile:
    return Profile(*(field.mean(axis=0, keepdims=True) for field in profile))


def _originals(profile: Profile) -> np.ndarray:
    """For each window, the first that is the same recording, though louder, recoded or added to.

    The ups and downs from one bin to the next are that recording's own noise, and survive all that.
    """
    grain = np.sign(np.diff(profile.fine - profile.fine.mean(axis=0), axis=1))
    shared = grain @ grain.T
    return (shared >= COPY_SHARE * shared.diagonal()[:, None]).argmax(axis=1)
