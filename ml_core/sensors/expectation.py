"""What each channel usually reads in given conditions, and how far healthy readings stray."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml_core.sensors import rolling, statistics, wander

KNOTS = np.linspace(0, 1, 7)
LAGS_ROWS = (4, 16, 64, 160, 400)  # a temperature follows the load of the last while
STIFFNESS = 1e-4  # against bending and lagging, for each row learned from
MIN_EXPLAINED = 0.5  # of a channel's variance; less may be chance, among readings that wander


class Expected(NamedTuple):
    """Each is (row, channel), in the channel's unit."""

    usual: np.ndarray
    spread: np.ndarray


@dataclass(frozen=True)
class Expectation:
    """A regression on conditions, each scaled from 0 to 1, and on their recent past."""

    lags_rows: tuple[int, ...]
    centre: np.ndarray  # (term, channel)
    scatter: np.ndarray  # (term, channel), on the terms' magnitudes
    least_scatter: np.ndarray  # (channel,)
    widening: np.ndarray  # (channel,), for the wander that a short history has yet to show
    unit: np.ndarray  # (channel,): the mean spread
    noise: np.ndarray  # (channel,): the share of the spread that averages away
    seen: np.ndarray  # (place, condition): the conditions learned from, in order
    effect: np.ndarray  # (condition, channel): how much each moves the usual value
    untried: np.ndarray  # (lag, condition): 1 if it never changed so quickly, and towards 0 if so

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        conditions: list[np.ndarray],
        resolution: np.ndarray,
        *,
        lagged: bool,
        history_s: float,
    ) -> Self:
        """From (row, channel), and the (row, condition) of each stretch that it is made of."""
        lags_rows = LAGS_ROWS if lagged else ()
        terms = np.concatenate([_terms(each, lags_rows) for each in conditions])
        now = np.concatenate(conditions)
        known = ~np.isnan(terms).any(axis=1) & ~np.isnan(values).all(axis=1)
        values, terms, now, count = values[known], terms[known], now[known], now.shape[1]
        centre = _regression(terms, values, count)
        level = np.nan_to_num(statistics.mean(values))
        left = statistics.rms(values - terms @ centre) ** 2
        steady = ~(left < (1 - MIN_EXPLAINED) * statistics.rms(values - level) ** 2)
        centre[0, steady], centre[1:, steady] = level[steady], 0
        errors = values - terms @ centre
        noise = np.minimum(statistics.noise(values), statistics.noise(errors) * 3)
        least = np.fmax(np.fmax(0.4 * statistics.rms(errors), 0.5 * noise), 1e-12)
        scatter = _regression(np.abs(terms), np.abs(errors) * (np.pi / 2) ** 0.5, count, 100)
        scale = np.maximum(np.abs(terms) @ scatter, least)
        fast, slow = wander.split(errors / scale, lagged)
        unit = statistics.mean(scale)
        fast = np.fmax(fast, np.maximum(0.3 * resolution, 0.7 * noise) / unit)
        if lagged:
            slow = wander.widened(errors / scale, fast, slow, np.abs(level) / unit, history_s)
        widening = np.nan_to_num(np.hypot(fast, slow).clip(1e-3), nan=1)
        lags = _parts(terms, count)[1]
        return cls(
            lags_rows,
            centre,
            scatter,
            least,
            widening,
            unit=unit * widening,
            noise=np.nan_to_num(fast / widening, nan=1),
            seen=np.nan_to_num(statistics.quantiles(now, np.linspace(0, 1, 401).tolist())),
            effect=np.ptp(_parts(centre.T, count)[0], axis=2).T,
            untried=1 / (1 + np.maximum(np.square(lags[:, :, 0]) - 0.01, 0).sum(axis=0)),
        )

    def at(self, conditions: np.ndarray) -> Expected:
        terms = _terms(conditions, self.lags_rows)
        spread = np.maximum(np.abs(terms) @ self.scatter, self.least_scatter) * self.widening
        if count := conditions.shape[1]:
            # Between or beyond the conditions seen, or after a new kind of change, it is a guess.
            lags = np.abs(_parts(terms, count)[1][:, :, 0])
            doubt = (lags * self.untried).max(axis=1, initial=0) / 3
            for column, (now, seen) in enumerate(zip(conditions.T, self.seen.T, strict=True)):
                after = np.searchsorted(seen, now).clip(1, len(seen) - 1)
                away = np.minimum(np.abs(now - seen[after]), np.abs(now - seen[after - 1]))
                doubt[:, column] += np.maximum(away - 0.02, 0) / 6
            spread = np.sqrt(np.square(spread) + np.square(doubt @ self.effect))
        return Expected(terms @ self.centre, spread)


def _terms(conditions: np.ndarray, lags_rows: tuple[int, ...]) -> np.ndarray:
    """(row, term): a constant, each condition's nearness to each knot, and how it has changed."""
    rows = len(conditions)
    inside = conditions.clip(0, 1)
    nearness = np.maximum(1 - np.abs(inside[:, :, None] - KNOTS) / KNOTS[1], 0)
    beyond = (conditions - inside) / KNOTS[1]  # the end pieces go straight on
    nearness[:, :, :2] += np.minimum(beyond, 0)[:, :, None] * [-1, 1]
    nearness[:, :, -2:] += np.maximum(beyond, 0)[:, :, None] * [-1, 1]
    powers = np.hstack([inside, np.square(inside)])
    lags = [rolling.mean(powers, lag) - powers for lag in lags_rows]
    return np.hstack([np.ones((rows, 1)), nearness.reshape(rows, -1), *lags])


def _parts(terms: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Terms as (row, condition, knot) and (row, lag, power, condition)."""
    end = 1 + count * len(KNOTS)
    lags = (terms.shape[1] - end) // max(2 * count, 1)
    return (
        terms[:, 1:end].reshape(len(terms), count, len(KNOTS)),
        terms[:, end:].reshape(len(terms), lags, 2, count),
    )


def _regression(terms: np.ndarray, values: np.ndarray, count: int, stiff: float = 1) -> np.ndarray:
    """(term, channel) by ridge regression, for each channel over the rows that measured it."""
    penalty, end = np.eye(terms.shape[1]), 1 + count * len(KNOTS)
    bends = np.diff(np.eye(len(KNOTS)), 2, axis=0)
    penalty[1:end, 1:end] = np.kron(np.eye(count), bends.T @ bends + 1e-3 * np.eye(len(KNOTS)))
    penalty[0, 0] = 1e-12
    whole, found = terms.T @ terms, np.zeros((terms.shape[1], values.shape[1]))
    for channel, column in enumerate(values.T):
        missing = np.isnan(column)
        if rows := len(column) - missing.sum():
            gram = whole - terms[missing].T @ terms[missing]
            gram += stiff * STIFFNESS * rows * penalty
            found[:, channel] = np.linalg.solve(gram, terms.T @ np.where(missing, 0, column))
    return found
