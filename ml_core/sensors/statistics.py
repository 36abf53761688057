"""Statistics of each channel over what was measured, with NaN where nothing was."""

from collections.abc import Sequence

import numpy as np


def mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """As numpy's nanmean, for which an empty channel is cause for a warning."""
    measured = ~np.isnan(values)
    counts = measured.sum(axis=axis)
    return np.where(measured, values, 0).sum(axis=axis) / np.where(counts, counts, np.nan)


def rms(values: np.ndarray, axis: int = 0) -> np.ndarray:
    return np.sqrt(mean(np.square(values), axis))


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """(share, channel) of (row, channel): always values that were measured."""
    if not len(values):
        return np.full((len(shares), values.shape[1]), np.nan)
    last = np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0)
    places = np.outer(shares, last).round().astype(int)
    return np.take_along_axis(np.sort(values, axis=0), places, axis=0)  # NaN sorts last


def noise(values: np.ndarray) -> np.ndarray:
    """The spread from one reading to the next, which neither drift nor a few steps add to."""
    found = np.zeros(values.shape[1])
    for channel, column in enumerate(values.T):
        if len(jumps := np.abs(np.diff(column[~np.isnan(column)]))):
            found[channel] = rms(np.minimum(jumps, 2 * np.quantile(jumps, 0.9))) / 2**0.5
    return found


def correlations(values: np.ndarray) -> np.ndarray:
    """(channel, channel) about zero, each over the rows where both were measured."""
    measured, filled = (~np.isnan(values)).astype(float), np.nan_to_num(values)
    power = np.square(filled).T @ measured
    found = filled.T @ filled / np.maximum(np.sqrt(power) * np.sqrt(power.T), 1e-300)
    found[measured.T @ measured < 10] = 0
    np.fill_diagonal(found, 1)
    return found
