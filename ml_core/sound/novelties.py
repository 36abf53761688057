"""Views of sound that goes beyond anything in a machine's healthy windows.

Each scores 1 at its limit and 1 more for every 3 dB past it. A short history has met few of the
plant's other noises, so the limits start wide and close in as it grows.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml_core.holdout import held_out
from ml_core.sound.changes import GAIN_DB
from ml_core.sound.features import FINE_FFT, FINE_HZ, Profile, band_of, band_starts

STEP_DB = 3.0


@dataclass(frozen=True)
class Level:
    """The overall level, well outside its healthy range."""

    low: float
    high: float

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray) -> Self:
        # More room below, since the rest of the plant may simply fall quiet.
        levels = healthy.level()
        return cls(-float(_highest(-levels)) - 7.5, float(_highest(levels)) + 5.5)

    def score(self, profile: Profile) -> np.ndarray:
        level = profile.level()
        return 1 + np.maximum(level - self.high, self.low - level) / STEP_DB


@dataclass(frozen=True)
class Noise:
    """A hiss or a rumble: a whole band, well above its healthy range."""

    ceiling: np.ndarray  # (band,)

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray) -> Self:
        return cls(_highest(cls._bands(healthy)) + _between(len(folds), {10: 11.0, 50: 6.0}))

    @staticmethod
    def _bands(profile: Profile) -> np.ndarray:
        starts = band_starts(FINE_HZ[: profile.fine.shape[1]])
        widths = np.diff(starts, append=profile.fine.shape[1])
        return np.add.reduceat(profile.fine, starts, axis=1) / widths

    def score(self, profile: Profile) -> np.ndarray:
        return 1 + (self._bands(profile) - self.ceiling).max(axis=1) / STEP_DB


@dataclass(frozen=True)
class Lines:
    """Narrow sound that the machine has not made before, too loud to be a neighbour's."""

    known: np.ndarray  # (bin,): what the healthy windows stay under
    share: np.ndarray  # (bin,): how loud a new line must be, against the window's overall level
    usual_level: float

    @classmethod
    def learn(
        cls,
        spectra: np.ndarray,
        levels: np.ndarray,
        folds: np.ndarray,
        *,
        share_at_hz: dict[int, float],
        drift: float,
    ) -> Self:
        """`drift` is how far in pitch, as a ratio, a known line may move and stay known."""
        hz = FINE_HZ[: spectra.shape[1]]
        share = np.interp(np.log(hz), np.log(list(share_at_hz)), list(share_at_hz.values()))
        share, usual_level = share.astype(np.float32), float(np.median(levels))

        def known(kept: np.ndarray) -> np.ndarray:
            # The machine's own tones, there in every window, get more room than passing ones.
            return widen(np.maximum(_highest(kept) + 2, kept.mean(axis=0) + 6), hz, drift)

        def over_by_band(kept: np.ndarray, held: np.ndarray) -> np.ndarray:
            lines = cls(known(spectra[kept]), share, usual_level)
            over = lines.over_db(spectra[held], levels[held])
            return np.maximum.reduceat(over, band_starts(hz), axis=1)

        slack = _slack_db(held_out(folds, over_by_band))[band_of(hz)]
        return cls(known(spectra) + slack, share + slack, usual_level)

    def over_db(self, spectra: np.ndarray, levels: np.ndarray) -> np.ndarray:
        gain = np.clip(levels - self.usual_level, 0, GAIN_DB)
        return spectra - np.maximum(self.known + gain[:, None], self.share + levels[:, None])


class Tones(Lines):
    """A whistle or a hum that holds its pitch throughout."""

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray, seconds: float) -> Self:
        # Motors around the machine hum in and out, and the lower the pitch the louder.
        hum = _between(len(folds), {100: -3.0, 600: -11.2})
        drone = _between(len(folds), {15: -3.5, 50: -11.2})
        share = {
            80: 0.0,
            120: hum,
            220: hum,
            270: drone,
            700: drone,
            780: -11.2,
            1400: -11.2,
            6000: -27.0,
        }
        brevity = _between(seconds, {1: 6.0, 10: 0.0})  # in a short clip, anything seems steady
        share = {hz: db + brevity for hz, db in share.items()}
        return cls.learn(healthy.tone, healthy.level(), folds, share_at_hz=share, drift=0.004)

    def score(self, profile: Profile) -> np.ndarray:
        return 1 + self.over_db(profile.tone, profile.level()).max(axis=1) / STEP_DB


class Squeals(Lines):
    """A whistle that comes and goes, or wanders in pitch. It must be louder than a steady one."""

    WHOLE_DB = float(10 * np.log10(FINE_FFT / 2))  # a bin's reading of a tone that is all there is

    @classmethod
    def fit(cls, healthy: Profile, folds: np.ndarray) -> Self:
        share = {80: 0.0, 120: -3.0, 1200: -3.0, 1800: -13.0, 2600: -21.0}
        spectra = healthy.fine - cls.WHOLE_DB
        return cls.learn(spectra, healthy.level(), folds, share_at_hz=share, drift=0.015)

    def score(self, profile: Profile) -> np.ndarray:
        over = self.over_db(profile.fine - self.WHOLE_DB, profile.level())
        return 1 + over.max(axis=1) / STEP_DB

    def is_new(self, profile: Profile) -> np.ndarray:
        """(window, bin): louder than in any healthy window, whether or not past the limit."""
        return profile.fine - self.WHOLE_DB > self.known


def _between(size: float, db_at_size: dict[int, float]) -> float:
    return float(np.interp(np.log(size), np.log(list(db_at_size)), list(db_at_size.values())))


def _slack_db(over_db: np.ndarray) -> np.ndarray:
    """(band,): what to add where held-out windows often cross the limit, as when speed varies."""
    padded = np.pad(over_db, ((0, 0), (2, 2)), mode="edge")
    nearby = np.lib.stride_tricks.sliding_window_view(padded, 5, axis=1).max(axis=2)
    crossings_allowed = 2 + len(over_db) // 400
    worst = np.sort(nearby, axis=0)[-1 - crossings_allowed]
    return np.where(worst > 0, worst + 1, 0).astype(np.float32)


def _highest(values: np.ndarray) -> np.ndarray:
    """The most seen over windows; a long history forgets its one or two freaks."""
    freaks = min(len(values) // 300, 2)
    return np.partition(values, -1 - freaks, axis=0)[-1 - freaks] if freaks else values.max(axis=0)


def widen(spectrum: np.ndarray, hz: np.ndarray, ratio: float) -> np.ndarray:
    """The highest value within `ratio` of each frequency, and at least within one bin."""
    bins = np.arange(len(hz))
    reach = np.ceil(hz * ratio / (hz[1] - hz[0])).astype(int)
    bounds = np.column_stack([bins - reach, bins + reach + 1]).clip(0, len(hz))
    return np.maximum.reduceat(np.append(spectrum, spectrum[-1]), bounds.ravel())[::2]
