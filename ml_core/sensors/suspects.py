"""The stretches of a history that look unlike the rest, and may be failures.

Ordinary conditions come back: loads, stops and start-ups are seen again and again, both early and
late. So a stretch is suspect when it has no look-alikes in several parts of the history, or none
half of the history apart.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from ml_core.examples import Span
from ml_core.tables.table import US

MOST_SUSPECTS = 20
MOST_STRETCHES = 2048
COMPARISONS = 2e8  # pairs of stretches times channels: more channels get fewer stretches
PARTS, SEASONS = 24, 8
RECURRING = 3  # the parts in which an ordinary condition is seen, its own included
LIMIT = 4.0  # in spreads, from the look-alikes
RANGE_SHARE = 0.06  # of a feature's ordinary range: the least that counts as a spread
OWN = 3  # the features that a channel has by itself
FITS, FITTED_SHARE = 3, 0.6
SETTLING_S, SETTLING_SHARE = 3 * 3600, 0.005  # a change of load takes less than one of these


@dataclass(frozen=True)
class Suspect:
    span: Span
    channels: list[str]  # the most unusual first


class Outline:
    """A history as stretches of equally many rows, which merge in pairs as it grows."""

    def __init__(self) -> None:
        self.rows, self.size = 0, 4
        self.edges_us = np.empty((0, 2), np.int64)  # (stretch, first and last)
        self.sums = np.empty((3, 0, 0))  # (power 0 to 2, channel, stretch)
        self.origins = np.empty(0)  # (channel,) taken off, so that squares keep their precision

    def add(self, times_us: np.ndarray, values: np.ndarray) -> None:
        """`values` is (channel, row); later calls may bring more channels."""
        more = len(values) - len(self.origins)
        most = min(MOST_STRETCHES, (COMPARISONS / max(len(values), 1)) ** 0.5)
        while self.rows + len(times_us) > most * self.size:
            self.size *= 2
            self._join(np.arange(0, len(self.edges_us), 2))
        self.origins = np.append(self.origins, np.full(more, np.nan))
        unset = np.isnan(self.origins)
        self.origins[unset] = np.fmax.reduce(values[unset], axis=1)
        measured = ~np.isnan(values)
        offsets = np.where(measured, values - self.origins[:, None], 0)
        starts = np.union1d(0, np.arange(-self.rows % self.size, len(times_us), self.size))
        sums = [np.add.reduceat(x, starts, 1, float) for x in (measured, offsets, offsets**2)]
        edges_us = times_us[np.column_stack([starts, np.append(starts[1:], len(times_us)) - 1])]
        before = len(self.edges_us)
        self.sums = np.concatenate([np.pad(self.sums, [(0, 0), (0, more), (0, 0)]), sums], axis=2)
        self.edges_us = np.concatenate([self.edges_us, edges_us])
        if self.rows % self.size:
            self._join(np.delete(np.arange(len(self.edges_us)), before))
        self.rows += len(times_us)

    def _join(self, starts: np.ndarray) -> None:
        if len(starts):
            self.sums = np.add.reduceat(self.sums, starts, axis=2)
            lasts = np.maximum.reduceat(self.edges_us[:, 1], starts)
            self.edges_us = np.column_stack([self.edges_us[starts, 0], lasts])

    def suspects(self, names: list[str]) -> list[Suspect]:
        seen = np.flatnonzero(self.sums[0].any(axis=1))
        if len(self.edges_us) < 2 * PARTS or not len(seen):
            return []
        counts, totals, squares = self.sums[:, seen]
        counts = np.where(counts > 0, counts, np.nan)
        means = totals / counts
        features = _features(means, np.sqrt(np.maximum(squares / counts - means**2, 0)))
        scores = _strangeness(features)
        limit = max(LIMIT, 2 * float(np.median(scores)))
        low, high = _ordinary_range(features)
        beyond = ((features < low - limit) | (features > high + limit))[: 2 * len(seen)].any(axis=0)
        settling_s = min(SETTLING_S, SETTLING_SHARE * np.ptp(self.edges_us) / US)
        found = []
        for run in _runs(scores > limit):
            first, last = map(float, self.edges_us[run[[0, -1]], [0, 1]] / US)
            # A while between two ordinary conditions is a change of load, and no failure.
            if (len(run) > 2 and last - first > settling_s) or beyond[run].any():
                found.append((np.log(scores[run]).sum(), (first, last), run))
        worst = sorted(found, key=lambda item: -item[0])[:MOST_SUSPECTS]
        ordinary = _filled(features)[:, scores <= limit]
        steady = np.isnan(means[:, scores <= limit]).mean(axis=1) < 0.1
        return [
            Suspect(span, [names[seen[c]] for c in _blamed(features[:, run], ordinary, steady)])
            for _weight, span, run in sorted(worst, key=lambda item: item[1])
        ]


def _blamed(run: np.ndarray, ordinary: np.ndarray, steady: np.ndarray) -> list[int]:
    """The channels in which a run's stretches differ most from the nearest ordinary ones.

    `steady` (channel,) says which have readings in nearly every ordinary stretch.
    """
    channels, differences = len(steady), []
    for own in run[: OWN * channels, :: max(run.shape[1] // 20, 1)].T:
        apart = np.nan_to_num(np.abs(own[:, None] - ordinary[: OWN * channels]))
        differences.append(apart[:, np.log1p(apart).sum(axis=0).argmin()])
    blame = np.mean(differences, axis=0).reshape(OWN, channels).max(axis=0)
    if blame.max() < LIMIT and (dead := steady & np.isnan(run[:channels]).all(axis=1)).any():
        blame = dead * 1.0  # the others only seem odd beside a sensor that has gone silent
    return [place for place in np.argsort(-blame)[:3] if blame[place] >= blame.max() / 2]


def _features(means: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """(feature, stretch) in spreads: a channel's level, unrest, noise, and level given others."""
    noise = np.nanmedian(deviations, axis=1, keepdims=True) / 2
    levels, spreads = _scaled(means, noise)
    features = [levels, _scaled(deviations, np.maximum(noise, spreads / 2))[0]]
    # Noise that lasts is judged against the usual noise, however far the loads move the level.
    lasting = np.where(np.isnan(deviations), np.nan, _smoothed(_filled(deviations)))
    features.append(_scaled(lasting, np.maximum(noise, spreads / 8))[0])
    if 1 < len(means) <= means.shape[1] / 10:
        residuals = np.where(np.isnan(levels), np.nan, _residuals(_filled(levels)))
        features.append(_scaled(residuals, np.full_like(noise, 0.05))[0])
    return np.concatenate(features).clip(-1e6, 1e6).astype(np.float32)


def _scaled(rows: np.ndarray, least: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centred = rows - np.nanmedian(rows, axis=1, keepdims=True)
    low, high = _ordinary_range(centred)
    filled = _filled(centred)
    # Its jitter and its seasons count, but not its loads: those have look-alikes.
    seasons = np.stack([part.mean(axis=1) for part in np.array_split(filled, SEASONS, axis=1)], 1)
    wander = np.maximum(_spread(np.diff(filled)), np.minimum(_spread(seasons), _spread(filled)))
    spreads = np.maximum(wander, least)
    spreads = np.fmax(spreads, RANGE_SHARE * (high - low))
    spreads = np.maximum(spreads, 1e-3 * np.nanmax(np.abs(centred), axis=1, keepdims=True) + 1e-12)
    return centred / spreads, spreads


def _spread(rows: np.ndarray) -> np.ndarray:
    centred = rows - np.median(rows, axis=1, keepdims=True)
    return 1.48 * np.median(np.abs(centred), axis=1, keepdims=True)


def _residuals(levels: np.ndarray) -> np.ndarray:
    """What a linear fit on the other channels leaves of each, less the lags after a load change."""
    fitted = levels.clip(*_ordinary_range(levels))[:, : levels.shape[1] // 2]  # wear comes later
    for _round in range(FITS):  # each on the stretches that the last one suits best
        centred = levels - fitted.mean(axis=1, keepdims=True)
        precision = np.linalg.inv(np.cov(fitted) + 1e-3 * np.eye(len(levels)))
        misfit = (centred * (precision @ centred)).sum(axis=0)
        fitted = levels[:, misfit <= np.quantile(misfit, FITTED_SHARE)]
    return _smoothed(precision @ centred / np.diag(precision)[:, None])


def _smoothed(rows: np.ndarray) -> np.ndarray:
    return median_filter(rows, (1, 5), mode="mirror")


def _parts(stretches: int) -> np.ndarray:
    return np.arange(PARTS) * stretches // PARTS


def _ordinary_range(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(row, 1) each: as low and as high as it goes in several parts of the history."""
    filled, parts = _filled(rows), _parts(rows.shape[1])
    lows = np.sort(np.minimum.reduceat(filled, parts, axis=1))
    highs = np.sort(np.maximum.reduceat(filled, parts, axis=1))
    return lows[:, [RECURRING - 1]], highs[:, [-RECURRING]]


def _filled(rows: np.ndarray) -> np.ndarray:
    """Only for what a stretch is compared with: its own blanks never count against it."""
    places, filled = np.arange(rows.shape[1]), rows.copy()
    for row in filled:
        if (blank := np.isnan(row)).any():
            row[blank] = np.interp(places[blank], places[~blank], row[~blank])
    return filled


def _strangeness(features: np.ndarray) -> np.ndarray:
    """(stretch,) how far off its look-alikes are, in the feature that differs most."""
    count, others = features.shape[1], _filled(features)
    distances = np.zeros((PARTS, count))
    for part, (start, end) in enumerate(pairwise([*_parts(count), count])):
        apart = np.zeros((end - start, count), np.float32)
        for own, other in zip(features, others[:, start:end], strict=True):
            np.fmax(apart, np.abs(own - other[:, None]), out=apart)
        distances[part] = apart.min(axis=0)
    recurring = np.sort(distances, axis=0)[RECURRING - 1]
    until = np.minimum.accumulate(distances)[: PARTS // 2]
    since = np.minimum.accumulate(distances[::-1])[::-1][PARTS // 2 :]
    return np.maximum(recurring, np.maximum(until, since).min(axis=0))


def _runs(marked: np.ndarray) -> list[np.ndarray]:
    """The marked stretches, grouped where only a short break parts them."""
    places = np.flatnonzero(marked)
    breaks = np.flatnonzero(np.diff(places) > max(3, len(marked) // 100)) + 1
    return np.split(places, breaks) if len(places) else []
