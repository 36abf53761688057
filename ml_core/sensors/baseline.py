"""The default detector: each channel's level, its roughness, and its relation to the others."""

from dataclasses import dataclass, replace
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from ml_core.detector import Evidence, Job
from ml_core.sensors import rolling, statistics
from ml_core.sensors.detector import History, SensorDetector
from ml_core.sensors.lone_rows import LoneRows
from ml_core.sensors.new_normals import Looks, NewNormals
from ml_core.sensors.profile import Profile, Windows

RECENT_SHARE = 1 / 3  # of a window
MIN_RECENT_READINGS = 3
# The least limit of each view, in standard deviations or as a ratio to the usual roughness.
LEVEL_LIMIT, RELATION_LIMIT, ROUGHNESS_LIMIT = 4.0, 6.0, 2.5
MARGIN = 1.3  # beyond what healthy windows reached
PRIOR_CHANGES = 8
MIN_CHANGE = 0.1  # spreads: a ripple on a channel that wanders far more is no fault
MAX_CHANGE = 6  # times the usual, so that one step or spike is not roughness
MIN_ALONE = 0.002  # the share of a channel's variance that no other may be trusted to explain


class _Summary(NamedTuple):
    """Each is (window, channel)."""

    level: np.ndarray  # of the window or its latest rows, whichever is more standard deviations out
    mean: np.ndarray  # of the whole window
    noise: np.ndarray  # the variance of that mean that is due to noise
    roughness: np.ndarray  # over the usual


@dataclass(frozen=True)
class Views:
    """What one machine's healthy windows look like. Each array is (channel,), but where it says."""

    noise: np.ndarray
    change: np.ndarray  # the mean size of a change between readings
    mean_noise: np.ndarray  # the variance that noise gave the mean of a healthy window
    precision: np.ndarray  # (channel, channel), of the windows' means
    limits: np.ndarray  # (view, channel)
    new_normals: NewNormals | None = None
    lone_rows: LoneRows | None = None

    @classmethod
    def fit(cls, profile: Profile, history: History) -> Self:
        residuals, noise = history.windows.residuals, profile.noise
        change = _usual_change(profile, history.windows)
        summary = _summarise(residuals, noise, change)
        mean_noise = np.nan_to_num(statistics.mean(summary.noise))
        expected = 1 - np.square(noise) + mean_noise
        covariance = _covariance(summary.mean, expected, len(history.residuals) / profile.window)
        views = cls(noise, change, mean_noise, np.linalg.inv(covariance), np.ones((3, len(noise))))
        reached = [statistics.quantiles(view, [0.999])[0] for view in views._sizes(summary)]
        least = [[LEVEL_LIMIT], [RELATION_LIMIT], [ROUGHNESS_LIMIT - 1]]
        views = replace(views, limits=np.fmax(MARGIN * np.array(reached), least))
        if profile.window == 1:
            views = replace(views, lone_rows=LoneRows.fit(residuals[:, 0], LEVEL_LIMIT, MARGIN))
        if odd := history.exceptions:
            flagged = views.deviation(odd.residuals) > 1
            odd = Windows(odd.values[flagged], odd.residuals[flagged])
            looks = _looks(odd, _summarise(odd.residuals, noise, change))
            found = NewNormals.fit(
                looks, profile.conditions.first.unit[profile.judged], views.limits
            )
            return replace(views, new_normals=found)
        return views

    def judge(self, windows: Windows) -> np.ndarray:
        """The deviation from everyday running or from a new normal, whichever is less."""
        summary = _summarise(windows.residuals, self.noise, self.change)
        deviation = self._worst(windows.residuals, summary)
        if self.new_normals:
            return np.fmin(deviation, self.new_normals.deviation(_looks(windows, summary)))
        return deviation

    def deviation(self, residuals: np.ndarray) -> np.ndarray:
        return self._worst(residuals, _summarise(residuals, self.noise, self.change))

    def _worst(self, residuals: np.ndarray, summary: _Summary) -> np.ndarray:
        worst = np.fmax.reduce(self._sizes(summary) / self.limits[:, None], axis=(0, 2), initial=0)
        return self.lone_rows.deviation(residuals[:, -1], worst) if self.lone_rows else worst

    def _sizes(self, summary: _Summary) -> np.ndarray:
        """(view, window, channel)"""
        return np.array([summary.level, self._relations(summary), summary.roughness - 1])

    def _relations(self, summary: _Summary) -> np.ndarray:
        """How far each mean is from what the others call for, among those that were measured."""
        unknown = np.isnan(summary.mean)
        mean, noise = np.nan_to_num(summary.mean), np.nan_to_num(summary.noise - self.mean_noise)
        found = np.full(mean.shape, np.nan)
        patterns = np.packbits(unknown, axis=1)
        groups = np.unique(patterns.view(f"V{patterns.shape[1]}")[:, 0], return_inverse=True)[1]
        for group in range(groups.max(initial=-1) + 1):
            rows = np.flatnonzero(groups == group)
            precision, out = self.precision, unknown[rows[0]]
            if out.any():  # the Schur complement is the precision of the rest
                lost = precision[out]
                precision = precision - lost.T @ np.linalg.solve(lost[:, out], lost)
            variance = np.diag(precision) + noise[rows].clip(0) @ np.square(precision)
            found[rows] = np.abs(mean[rows] @ precision) / np.sqrt(np.where(out, np.nan, variance))
        return found


@dataclass(frozen=True)
class Baseline(SensorDetector):
    views: dict[str, Views]

    @classmethod
    def learn(cls, profile: Profile, history: History, job: Job) -> Views:
        return Views.fit(profile, history)

    def score(self, machine: str, batch: Windows) -> Evidence:
        return Evidence(self.views[machine].judge(batch))


def _summarise(residuals: np.ndarray, noise: np.ndarray, change: np.ndarray) -> _Summary:
    rows = np.ascontiguousarray(residuals.swapaxes(0, 1))  # sums over the first axis are fastest
    mean, count = _trimmed_mean(rows)
    recent, few = _trimmed_mean(rows[-ceil(RECENT_SHARE * len(rows)) :])
    enough = few >= MIN_RECENT_READINGS
    recent, few = np.where(enough, recent, mean), np.where(enough, few, count)
    changes = np.fmax(_changes(rows), 0).clip(max=MAX_CHANGE * change).sum(axis=0) / change
    # A few changes can all be large by chance, so each window starts with some usual ones.
    roughness = (changes + PRIOR_CHANGES) / (count - 1 + PRIOR_CHANGES)
    variance = np.square(noise)
    # What the latest rows no longer bear out is over.
    borne = np.abs(recent) + 1.5 * np.sqrt(variance / few)
    # The allowance for wander covers the noise that a few gaps add.
    worth = count / np.maximum(1 - count / len(rows), count / len(rows))
    level = np.maximum(
        np.abs(recent) / np.sqrt(1 - variance + variance / few),
        np.minimum(np.abs(mean), borne) / np.sqrt(1 - variance + variance / worth),
    )
    return _Summary(level, mean, variance / count, roughness)


def _looks(windows: Windows, summary: _Summary) -> Looks:
    latest = -ceil(RECENT_SHARE * windows.values.shape[1])
    both = (each[:, latest:].swapaxes(0, 1) for each in (windows.values, windows.residuals))
    values, residuals = (_trimmed_mean(rows)[0] for rows in both)
    return Looks(values, residuals, summary.roughness)


def _trimmed_mean(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without the highest and lowest reading, if there are others; and the count, NaN for none."""
    measured = ~np.isnan(rows)
    count = measured.sum(axis=0, dtype=np.int16)
    trim, count = count > 2, np.where(count, count, np.nan)
    ends = np.fmax.reduce(rows) + np.fmin.reduce(rows)
    return (rows.sum(axis=0, where=measured) - trim * ends) / (count - 2 * trim), count


def _changes(rows: np.ndarray) -> np.ndarray:
    return np.abs(rolling.steps(rows))


def _usual_change(profile: Profile, windows: Windows) -> np.ndarray:
    """Residuals understate it where the usual value was a band, and readings where loads moved."""
    unit = profile.conditions.first.unit[profile.judged]
    by_residuals, by_readings = (
        statistics.mean(statistics.mean(_changes(each.swapaxes(0, 1))))
        for each in (windows.residuals, windows.values / unit)
    )
    least = np.fmax(profile.resolution[profile.judged] / unit / 2, MIN_CHANGE)
    return np.fmax(np.fmax(by_residuals, np.fmin(by_readings, profile.noise)), least)


def _covariance(means: np.ndarray, expected: np.ndarray, independent: float) -> np.ndarray:
    """With the variances expected, and relations as far as the history can vouch for them.

    Two channels that each drifted one way are alike by chance. Those that swung together are not.
    """
    values, vectors = np.linalg.eigh(statistics.correlations(means))
    correlation = (vectors * np.maximum(values, 0)) @ vectors.T
    seen = np.nan_to_num(statistics.rms(means))
    sides = np.where(np.abs(means) > seen / 2, np.sign(means), np.nan)
    swings = (np.abs(rolling.changes(sides, rolling.NEVER)) > 0).sum(axis=0)
    doubt = np.maximum((1.5 / (swings + 0.5)) ** 3, len(seen) / independent / 10).clip(MIN_ALONE, 1)
    variance = np.maximum(expected, np.square(seen))
    shared = np.sqrt((1 - doubt) * variance)
    return correlation * np.outer(shared, shared) + np.diag(doubt * variance)
