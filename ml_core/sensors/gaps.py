"""Means and distances over the values that were measured. A NaN takes no part in them."""

import numpy as np

MIN_WEIGHT = 1e-8  # in rows: a group with less is empty


def weighted_mean(
    rows: np.ndarray, weights: np.ndarray, otherwise: np.ndarray | float
) -> np.ndarray:
    """(group, channel), from (row, channel) values and (row, group) weights."""
    measured = ~np.isnan(rows)
    sums, totals = weights.T @ np.where(measured, rows, 0), weights.T @ measured
    return np.divide(sums, totals, out=np.full_like(sums, otherwise), where=totals > MIN_WEIGHT)


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(row, other): the mean squared difference in the channels that both have, or infinity."""
    here, there = (np.isfinite(each).astype(float) for each in (rows, others))
    x, y = np.nan_to_num(rows), np.nan_to_num(others)
    sums, shared = x**2 @ there.T - 2 * x @ y.T + here @ (y**2).T, here @ there.T
    return np.divide(np.maximum(sums, 0), shared, out=np.full_like(sums, np.inf), where=shared > 0)
