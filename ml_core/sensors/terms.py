"""Conditions, each scaled from 0 to 1, as the terms of a regression, and that regression."""

from dataclasses import dataclass

import numpy as np

from ml_core import holdout
from ml_core.sensors import rolling

KNOTS = np.linspace(0, 1, 7)
STIFFNESS = 1e-4  # against lagging, for each row learned from
BEND_STIFFNESS = 50  # times that, so that the noise at two loads does not shape the curve between
FOLDS = 5
MIN_CHANGE = 0.1


@dataclass(frozen=True)
class Terms:
    """A constant, each condition's nearness to each knot, and how it differs from its past.

    A temperature follows the load of the last while, so the past is the mean over each lag.
    """

    count: int  # of conditions
    lags_rows: tuple[int, ...]

    def of(self, conditions: np.ndarray) -> np.ndarray:
        """(row, term) from (row, condition)."""
        rows, inside = len(conditions), conditions.clip(0, 1)
        nearness = np.maximum(1 - np.abs(inside[:, :, None] - KNOTS) / KNOTS[1], 0)
        beyond = (conditions - inside)[:, :, None] / KNOTS[1]  # the end pieces go straight on
        nearness[:, :, :2] += np.minimum(beyond, 0) * [-1, 1]
        nearness[:, :, -2:] += np.maximum(beyond, 0) * [-1, 1]
        powers = _powers(conditions)
        lags = [rolling.mean(powers, lag) - powers for lag in self.lags_rows]
        return np.hstack([np.ones((rows, 1)), nearness.reshape(rows, -1), *lags])

    def unknown_past(self, conditions: np.ndarray, terms: np.ndarray) -> list[np.ndarray]:
        """How the lag terms would differ, had the time without readings been spent at 0, or 1."""
        powers = _powers(conditions)
        unknown = [1 - rolling.total(~np.isnan(powers), lag) / lag for lag in self.lags_rows]
        past = terms[:, self.first_lag :] + np.tile(powers, len(self.lags_rows))
        return [np.hstack(unknown) * (extreme - past) for extreme in (0, 1)]

    @property
    def first_lag(self) -> int:
        return 1 + self.count * len(KNOTS)

    def at_knots(self, terms: np.ndarray) -> np.ndarray:
        """(row, condition, knot)"""
        return terms[:, 1 : self.first_lag].reshape(len(terms), self.count, len(KNOTS))

    def changes(self, terms: np.ndarray) -> np.ndarray:
        """(row, lag, condition): how far each is from its mean over each lag."""
        shape = len(terms), len(self.lags_rows), 2, self.count
        return np.abs(terms[:, self.first_lag :].reshape(shape)[:, :, 0])

    def tried(self, terms: np.ndarray) -> np.ndarray:
        """(lag, condition): how much real change a history holds, as opposed to noise."""
        return np.maximum(np.square(self.changes(terms)) - MIN_CHANGE**2, 0).sum(axis=0)

    def without_untried(self, terms: np.ndarray) -> np.ndarray:
        """A lag fitted on noise alone would only smooth the condition, and be wrong in a change."""
        tried = np.repeat(self.tried(terms) > MIN_CHANGE, 2, axis=0).ravel()
        return terms * np.concatenate([np.ones(self.first_lag), tried])

    def regression(self, terms: np.ndarray, values: np.ndarray, stiffer: float = 1) -> np.ndarray:
        """(term, channel) by ridge regression, for each channel over the rows that measured it."""
        penalty, knots = np.eye(terms.shape[1]), slice(1, self.first_lag)
        bends = np.diff(np.eye(len(KNOTS)), 2, axis=0)
        curve = BEND_STIFFNESS * bends.T @ bends + 1e-3 * np.eye(len(KNOTS))
        penalty[knots, knots], penalty[0, 0] = np.kron(np.eye(self.count), curve), 1e-12
        missing = np.isnan(values)
        whole, moments = terms.T @ terms, terms.T @ np.where(missing, 0, values)
        found = np.zeros_like(moments)
        for channel, blank in enumerate(missing.T):
            if rows := len(blank) - blank.sum():
                absent = terms[blank]
                gram = whole - absent.T @ absent + stiffer * STIFFNESS * rows * penalty
                found[:, channel] = np.linalg.solve(gram, moments[:, channel])
        return found

    def held_out(self, terms: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Each row's error, by a regression that saw nothing of its time."""
        folds = np.arange(len(terms)) * 2 * FOLDS // len(terms) % FOLDS
        return values - holdout.held_out(
            folds, lambda kept, held: terms[held] @ self.regression(terms[kept], values[kept])
        )


def _powers(conditions: np.ndarray) -> np.ndarray:
    inside = conditions.clip(0, 1)
    return np.hstack([inside, np.square(inside)])
