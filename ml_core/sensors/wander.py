"""How much of a channel's spread averages away, and how much further it may wander."""

import numpy as np

from ml_core.sensors import rolling, statistics

AVERAGE_ROWS = 10
PARTS = 4  # of the history, whose differences are its drift
LEVEL_SHARE = 0.02
MAX_DRIFTS = 8.0
MIN_WANDER = 0.3  # of the noise: no average is trusted further
SETTLED_S = 86400  # of history, by when half of the allowance is gone
SCALES = {"°C": (0, 1), "K": (273, 1), "°F": (32, 1.8)}  # freezing, and a degree Celsius
LEAST_CELSIUS = 35  # what is as cool as the air still moves with the day


def levels(values: np.ndarray, units: list[str]) -> np.ndarray:
    """What each channel's wander is a share of. A temperature's is the same in any unit."""
    zeros, degrees = np.array([SCALES.get(unit, (0, 0)) for unit in units]).T
    return np.maximum(np.abs(statistics.mean(values) - zeros), LEAST_CELSIUS * degrees)


def split(errors: np.ndarray, ordered: bool) -> tuple[np.ndarray, np.ndarray]:
    """The fast and the slow spread of (row, channel): a mean of n varies by slow² + fast² / n."""
    whole = statistics.mean(np.square(errors))
    if not ordered:
        return np.sqrt(whole), np.zeros_like(whole)
    counts = rolling.total(~np.isnan(errors), AVERAGE_ROWS)
    gained = 1 - statistics.mean(1 / np.where(counts, counts, np.nan))
    lost = whole - statistics.mean(np.square(rolling.mean(errors, AVERAGE_ROWS)))
    # A channel with one reading in an average can only be told by its changes.
    fast = np.where(gained > 0.3, lost / np.fmax(gained, 0.3), statistics.noise(errors) ** 2)
    fast = fast.clip(0, whole)
    return np.sqrt(fast), np.sqrt(whole - fast)


def widened(
    errors: np.ndarray, fast: np.ndarray, slow: np.ndarray, level: np.ndarray, history_s: float
) -> np.ndarray:
    """The slow spread to expect. What drifted through a short history will go further yet.

    The allowance is bounded, and shrinks as the history grows, so that it hides no overheating.
    """
    parts = np.array([statistics.mean(part) for part in np.array_split(errors, PARTS)])
    chance = PARTS * np.square(fast) / np.maximum((~np.isnan(errors)).sum(axis=0), 1)
    drift = np.sqrt(np.fmax(statistics.mean(np.square(parts)) - chance, 0))
    slowness = np.square(slow) / np.maximum(np.square(slow) + np.square(fast), 1e-24)
    allowed = (LEVEL_SHARE * level * slowness).clip(drift, MAX_DRIFTS * drift)
    return np.hypot(slow, np.maximum(allowed / (1 + history_s / SETTLED_S), MIN_WANDER * fast))
