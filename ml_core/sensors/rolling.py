"""Looking back along the rows of an even grid, the first axis. Nothing here looks ahead."""

import numpy as np

NEVER = 2**30


def _numbers(array: np.ndarray) -> np.ndarray:
    return np.arange(len(array), dtype=np.int32).reshape(-1, *[1] * (array.ndim - 1))


def since(happened: np.ndarray) -> np.ndarray:
    """Rows since it last happened: 0 on the row itself, and at least NEVER if it has not."""
    rows = _numbers(happened)
    return rows - np.maximum.accumulate(np.where(happened, rows, np.int32(-NEVER)), axis=0)


def earlier(values: np.ndarray, rows: int = 1, before: float = np.nan) -> np.ndarray:
    shifted = np.empty_like(values)
    shifted[:rows] = before
    shifted[rows:] = values[: max(len(values) - rows, 0)]
    return shifted


def held(values: np.ndarray, rows: int | np.ndarray) -> np.ndarray:
    """The latest reading, if it is at most so many rows old. For conditions, never for judging."""
    missing = np.isnan(values)
    if not missing.any():
        return values
    age, width = since(~missing), values[0].size
    gaps = np.flatnonzero(missing & (age <= np.minimum(rows, len(values))))
    filled = values.copy()
    filled.put(gaps, filled.take(gaps - age.take(gaps) * np.int64(width)))
    return filled


def total(values: np.ndarray, rows: int) -> np.ndarray:
    sums = np.cumsum(values, axis=0, dtype=np.int32 if values.dtype == bool else None)
    sums[rows:] = sums[rows:] - sums[: max(len(sums) - rows, 0)]
    return sums


def mean(values: np.ndarray, rows: int) -> np.ndarray:
    """Of what was measured in the last rows. Values must be bounded, as they share one sum."""
    missing = np.isnan(values)
    if not missing.any():
        return total(values, rows) / np.minimum(_numbers(values) + 1, rows)
    counts = total(~missing, rows)
    return total(np.where(missing, 0, values), rows) / np.where(counts, counts, np.nan)


def changes(values: np.ndarray, rows: int) -> np.ndarray:
    """Each reading less the one before it, if that is at most so many rows back."""
    return values - earlier(held(values, rows - 1))


def steps(rows: np.ndarray) -> np.ndarray:
    """As `changes`, however far back and less the first row. Far quicker for few, wide rows."""
    if (missing := np.isnan(rows)).any():
        before = rows.copy()
        for row in range(1, len(rows) - 1):
            np.copyto(before[row], before[row - 1], where=missing[row])
        return rows[1:] - before[:-1]
    return np.diff(rows, axis=0)


def highest(values: np.ndarray, rows: int) -> np.ndarray:
    """Of what was measured in the last rows, by spans that double."""
    span = 1
    while step := min(span, rows - span):
        values, span = np.fmax(values, earlier(values, step)), span + step
    return values


def windows(values: np.ndarray, ends: np.ndarray, rows: int) -> np.ndarray:
    """(window, row, ...): the rows up to each end, with NaN before the first."""
    places = ends[:, None] + np.arange(1 - rows, 1)
    taken = values.take(np.maximum(places, 0), axis=0)
    taken[places < 0] = np.nan
    return taken
