"""Run-downs and start-ups: the machine as a whole is below its running level, and on the move."""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from ml_core.sensors import rolling, statistics

CLEAR_SWAYS = 4
MIN_MOVE = 0.01  # of a channel's level, in one look back
BEGUN = 0.96  # of its lowest running level, down to which a run-down is only beginning
JAGGED_ROWS, MIN_REVERSALS, JAGGED_SHARE = 10, 2, 1 / 3


@dataclass(frozen=True)
class Ramps:
    """Each array is (channel,), and levels are magnitudes."""

    low: np.ndarray  # in running; NaN for a channel that has no say
    ceiling: np.ndarray  # above it a channel is in trouble, which no run-down may hide
    votes: np.ndarray  # 1 for a channel that moves quickly, and less for others
    quorum: int
    look_rows: int
    sway: np.ndarray  # the spread of its change over one look back, in healthy running

    @classmethod
    def fit(
        cls,
        sizes: list[np.ndarray],
        low: np.ndarray,
        ceiling: np.ndarray,
        votes: np.ndarray,
        quorum: int,
        look_rows: int,
    ) -> Self:
        """From the stretches of a history, with NaN where the machine is off."""
        levels = [_smoothed(each, ceiling, look_rows) for each in sizes]
        moves = np.concatenate([each - rolling.earlier(each, look_rows) for each in levels])
        sway = statistics.quantiles(np.abs(moves), [0.68])[0]
        noise = statistics.noise(np.concatenate(sizes))
        return cls(low, ceiling, votes, quorum, look_rows, np.fmax(sway, noise / 2))

    def find(self, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(row,) for running down, and for starting up."""
        level = np.where(np.isnan(self.low), np.nan, _smoothed(size, self.ceiling, self.look_rows))
        clear = np.maximum(CLEAR_SWAYS * self.sway, MIN_MOVE * np.maximum(level, self.low / 10))
        below = level < self.low - clear / 2
        rows = np.flatnonzero(below.any(axis=1))
        now, clear, below = level[rows], clear[rows], below[rows]
        precise = (self.votes == 1) & (clear < 2 * MIN_MOVE * now)
        falling, rising = np.zeros((2, len(size)), bool)
        # The short look sees a ramp that began within the long one, or that began the readings.
        for look in {_short(self.look_rows), self.look_rows}:
            rise = (now - rolling.earlier(level, look)[rows]) / clear
            sinking, climbing = below & (rise < -1), below & (rise > 1)
            # A precise channel shows a run-down first, when noisy ones only lean the same way.
            begun = (sinking & precise & (now > BEGUN * self.low)).any(axis=1, keepdims=True)
            falling[rows] |= sinking.any(axis=1) & self._agreed(-rise, np.where(begun, 0.25, 0.5))
            # In a start everything is low. A temperature that is low by itself is no start.
            rising[rows] |= (climbing.sum(axis=1) >= self.quorum) & self._agreed(rise, 0.5)
        falling[rows] &= ~(now > self.ceiling).any(axis=1)
        return falling, rising

    def jagged(self, size: np.ndarray) -> np.ndarray:
        """(row,): many channels leap up and down from row to row, which no ramp does."""
        steps = np.where(np.isnan(self.low), np.nan, size - rolling.earlier(size))
        leaps = np.sign(steps) * (np.abs(steps) > CLEAR_SWAYS * self.sway)
        reversals = rolling.total(leaps * rolling.earlier(leaps) < 0, JAGGED_ROWS)
        leaping = (reversals >= MIN_REVERSALS).sum(axis=1)
        return leaping > JAGGED_SHARE * (~np.isnan(self.low)).sum()

    def _agreed(self, move: np.ndarray, least: np.ndarray | float) -> np.ndarray:
        along = move > least
        most = along @ self.votes > ~np.isnan(move) @ self.votes / 2
        return most & (along.sum(axis=1) >= self.quorum)


def _short(look_rows: int) -> int:
    return ceil(look_rows / 10)


def _smoothed(size: np.ndarray, ceiling: np.ndarray, look_rows: int) -> np.ndarray:
    return rolling.mean(np.minimum(size, 2 * ceiling), _short(look_rows))
