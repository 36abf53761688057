"""Readings that are unusual and yet say nothing of a fault. Each mask is (row, channel)."""

import numpy as np

from ml_core.sensors import rolling

GLITCH = 3.0  # spreads
BRIEF_ROWS, LONG_ROWS = 20, 120
MEMORY_ROWS = 3 * LONG_ROWS
MIN_RECOVERY = 0.02  # of what is left, in each of two spells


def glitches(residuals: np.ndarray, hold_rows: np.ndarray, window: int) -> np.ndarray:
    """A reading far beyond those before it counts only once another bears it out."""
    size = np.abs(residuals)
    most = rolling.highest(rolling.earlier(rolling.held(size, hold_rows)), window)
    return (size > GLITCH) & (size > 1.5 * most)


def warming(
    residuals: np.ndarray, cooled: np.ndarray, noise: np.ndarray, slow: np.ndarray
) -> np.ndarray:
    """What has cooled in a stop, or is steadily warming up, is not too low. It can be too high."""
    level = rolling.mean(residuals, BRIEF_ROWS)
    low = level < -0.75
    found = cooled & (low | (residuals < -GLITCH))
    chance = np.where(slow, 1, 2) * noise
    some = low.any(axis=0)
    for rows, channels in ((BRIEF_ROWS, some & slow), (LONG_ROWS, some)):
        if channels.any():
            spell = rolling.mean(residuals[:, channels], rows)
            least = np.maximum(chance[channels] / rows**0.5, -MIN_RECOVERY * spell)
            gaining = spell - rolling.earlier(spell, rows) > least
            steadily = gaining & rolling.earlier(gaining, rows, False)
            found[:, channels] |= steadily & low[:, channels]
    return found
