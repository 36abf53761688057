"""What a classifier sees of a window, in units of the machine's own healthy running."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml_core.examples import canonical
from ml_core.sensors import rolling, statistics
from ml_core.sensors.expectation import MAX_RESIDUAL
from ml_core.sensors.profile import Profile, Windows

QUANTILES = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], np.float32)
KNOTS, KNOT_STEP = 11, 0.5  # spreads apart, about the healthy mean
# Of each channel: the residuals' mean, spread and roughness; the same of its levels; their
# quantiles; and how many lie near each knot, which shows a switch that comes a little late.
STEADY_MEASURES = 3
MEASURES = 2 * STEADY_MEASURES + len(QUANTILES) + KNOTS
MIN_READINGS = 3  # for a spread
CYCLIC = 2.0  # times its noise
STILL = 0.05  # of the usual spread; below it, one stillness is like another


class Seen(NamedTuple):
    """Each is (window, row, channel) in float32, and NaN where there is nothing to judge."""

    residuals: np.ndarray
    # Residuals allow for the load, and so hide a work cycle that has changed its shape. Where the
    # cycle fits in a window these are the readings, standardised; elsewhere the residuals again.
    levels: np.ndarray

    def take(self, windows: np.ndarray | slice) -> "Seen":
        return Seen(self.residuals[windows], self.levels[windows])

    def summary(self) -> np.ndarray:
        """(window, measure, channel), and NaN where there are too few readings."""
        residuals, levels = (np.ascontiguousarray(each.swapaxes(0, 1)) for each in self)
        count = (~np.isnan(residuals)).sum(axis=0, dtype=np.float32)
        some, enough = (np.where(count >= least, count, np.nan) for least in (1, MIN_READINGS))
        measures = []
        for rows in (residuals, levels):
            mean = _total(rows) / some
            spread = _total(np.abs(rows - mean)) / (enough - 0.5)
            roughness = _total(np.abs(rolling.steps(rows))) / (enough - 1)
            measures += [np.arcsinh(mean), np.log(STILL + spread), np.log(STILL / 5 + roughness)]
        ranked = np.sort(self.levels.swapaxes(1, 2), axis=2)  # NaN sorts last
        places = (np.maximum(count - 1, 0)[:, :, None] * QUANTILES).round().astype(int)
        measures.extend(np.arcsinh(np.take_along_axis(ranked, places, axis=2)).transpose(2, 0, 1))
        measures.extend(np.log1p(_near_knots(ranked)).transpose(2, 0, 1) + 0 * some)
        return np.stack(measures, axis=1)

    def shares(self) -> np.ndarray:
        """(window, channel): how much of each was measured."""
        return (~np.isnan(self.residuals)).mean(axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Lens:
    """Turns one machine's windows into those of any classifier."""

    channels: tuple[str, ...]  # the judged ones, by canonical name
    centre: np.ndarray  # (channel,), in its unit
    spread: np.ndarray
    cyclic: np.ndarray  # it varies more within a window than from one to another, and not as noise

    @classmethod
    def fit(cls, profile: Profile, healthy: Windows) -> Self:
        means = statistics.mean(healthy.values, axis=1)
        centre = statistics.mean(means)
        within = statistics.rms(statistics.rms(healthy.values - means[:, None], axis=1))
        between = statistics.rms(means - centre)
        spread = np.fmax(np.hypot(within, between), profile.resolution[profile.judged] / 2)
        steps = np.abs(np.diff(healthy.values, axis=1)).reshape(-1, len(centre))
        jitter = statistics.quantiles(steps, [0.68])[0] / 2**0.5
        names = tuple(canonical(profile.channels[channel]) for channel in profile.judged)
        return cls(names, centre, spread, within > np.maximum(between, CYCLIC * jitter))

    def see(self, windows: Windows) -> Seen:
        standard = ((windows.values - self.centre) / self.spread).clip(-MAX_RESIDUAL, MAX_RESIDUAL)
        levels = np.where(self.cyclic, standard, windows.residuals)
        return Seen(windows.residuals.astype(np.float32), levels.astype(np.float32))

    def arrange(self, seen: Seen, channels: tuple[str, ...]) -> Seen:
        """With those channels in that order; any that the machine lacks is missing."""
        if channels == self.channels:
            return seen
        places = {name: place for place, name in enumerate(self.channels)}
        found = np.array([places.get(name, -1) for name in channels])
        return Seen(*(np.where(found >= 0, each[:, :, found], np.nan) for each in seen))

    def covers(self, channels: tuple[str, ...]) -> bool:
        return 2 * len(set(channels) & set(self.channels)) >= len(channels)


def joined(parts: list[Seen]) -> Seen:
    return Seen(*map(np.concatenate, zip(*parts, strict=True)))


def _total(rows: np.ndarray) -> np.ndarray:
    return (np.fmax(rows, 0) + np.fmin(rows, 0)).sum(axis=0)  # the quickest way past NaN


def _near_knots(levels: np.ndarray) -> np.ndarray:
    """(window, channel, knot) from (window, channel, row). A reading is shared between two."""
    windows, channels, _rows = levels.shape
    width = KNOTS + 3  # with spare ones at the ends, for readings that are beyond or missing
    places = np.fmin(np.fmax(levels / KNOT_STEP + (KNOTS + 1) / 2, 0), KNOTS + 1)
    lower = np.floor(places)
    cells = lower.astype(int) + width * np.arange(windows * channels).reshape(windows, channels, 1)
    whole, upper = (
        np.bincount(cells.ravel(), share, windows * channels * width).reshape(-1, channels, width)
        for share in (None, (places - lower).ravel())
    )
    return ((whole - upper)[:, :, 1:-2] + upper[:, :, :-3]).astype(np.float32)
