"""What each channel usually reads in given conditions, and how far healthy readings stray."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml_core.sensors import statistics, wander
from ml_core.sensors.terms import Terms

LAGS_ROWS = (4, 16, 64, 160, 400)
LONG_LAGS_ROWS = (*LAGS_ROWS, 1000, 2500)  # every verdict then reads further back
MAX_RESIDUAL = 1e4
MIN_READINGS = 10
MAX_LEFT = 0.75  # of a channel's spread, for more terms to be worth having


class Expected(NamedTuple):
    """Each is (row, channel), in the channel's unit."""

    usual: np.ndarray
    spread: np.ndarray
    slack: np.ndarray  # how far off `usual` itself may be, in conditions that it has to guess at

    def residuals(self, values: np.ndarray) -> np.ndarray:
        errors = values - self.usual
        beyond = errors - errors.clip(-self.slack, self.slack)
        return (beyond / self.spread).clip(-MAX_RESIDUAL, MAX_RESIDUAL)


@dataclass(frozen=True)
class Expectation:
    terms: Terms
    centre: np.ndarray  # (term, channel)
    scatter: np.ndarray  # (term, channel), on the terms' magnitudes
    least_scatter: np.ndarray  # (channel,)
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
        levels: np.ndarray,
        *,
        ordered: bool,
        history_s: float,
    ) -> Self:
        """From (row, channel), and the (row, condition) of each stretch that it is made of."""
        now = np.concatenate(conditions)
        known = ~np.isnan(now).any(axis=1) & ~np.isnan(values).all(axis=1)
        values, now = values[known], now[known]
        terms, design, centre, errors = _best_regression(values, conditions, known, ordered)
        noise = np.minimum(statistics.noise(values), 3 * statistics.noise(errors))
        least = np.fmax(np.fmax(0.4 * statistics.rms(errors), 0.5 * noise), 1e-12)
        scatter = terms.regression(np.abs(design), np.abs(errors) * (np.pi / 2) ** 0.5, 100)
        scale = np.maximum(np.abs(design) @ scatter, least)
        errors, unit = errors / scale, statistics.mean(scale)
        fast, slow = wander.split(errors, ordered)
        fast = np.fmax(fast, np.maximum(0.3 * resolution, 0.7 * noise) / unit)
        if ordered:
            slow = wander.widened(errors, fast, slow, levels / unit, history_s)
        # A channel that was hardly measured in known conditions gets no spread, and no residual.
        measured = (~np.isnan(values)).sum(axis=0) >= MIN_READINGS
        widening = np.where(measured, np.hypot(fast, slow).clip(1e-3), np.nan)
        return cls(
            terms,
            centre,
            scatter * widening,
            least * widening,
            unit * widening,
            noise=np.nan_to_num(fast / widening, nan=1),
            seen=statistics.quantiles(now, np.linspace(0, 1, 401).tolist()),
            effect=np.ptp(terms.at_knots(centre.T), axis=2).T,
            untried=1 / (1 + 4 * terms.tried(design)),
        )

    def at(self, conditions: np.ndarray) -> Expected:
        design = self.terms.of(conditions)
        usual, spread = design @ self.centre, np.abs(design) @ self.scatter
        doubt = (self.terms.changes(design) * self.untried).max(axis=1, initial=0) / 1.5
        for column, (now, seen) in enumerate(zip(conditions.T, self.seen.T, strict=True)):
            after = np.searchsorted(seen, now).clip(1, len(seen) - 1)
            away = np.minimum(np.abs(now - seen[after]), np.abs(now - seen[after - 1]))
            doubt[:, column] += away / 3
        slack = doubt @ self.effect
        spread = np.maximum(np.maximum(spread, self.least_scatter), slack / 2)
        if self.terms.lags_rows:
            lagging = self.centre[self.terms.first_lag :]
            least, most = self.terms.unknown_past(conditions, design)
            usual += (most + least) / 2 @ lagging
            slack += np.abs((most - least) / 2 @ lagging)
        return Expected(usual, spread, slack)


def _best_regression(
    values: np.ndarray, conditions: list[np.ndarray], known: np.ndarray, ordered: bool
) -> tuple[Terms, np.ndarray, np.ndarray, np.ndarray]:
    """Its terms, their values, its coefficients and its held-out errors.

    Readings that wander fit anything by chance, so a channel keeps its mean unless it gains much.
    """
    count, level = conditions[0].shape[1], np.nan_to_num(statistics.mean(values))
    longest = len(values) / 2 if ordered and count else 0  # a longer lag would only fit the date
    choices = {tuple(n for n in lags if n <= longest) for lags in (LAGS_ROWS, LONG_LAGS_ROWS)}
    fits = []
    for lags_rows in sorted(choices):
        terms = Terms(count, lags_rows)
        design = terms.without_untried(np.concatenate(list(map(terms.of, conditions)))[known])
        errors = terms.held_out(design, values) if count else values - level
        centre = terms.regression(design, values)
        steady = ~(statistics.rms(errors) < MAX_LEFT * statistics.rms(values - level))
        centre[0, steady], centre[1:, steady] = level[steady], 0
        fits.append((terms, design, centre, np.where(steady, values - level, errors)))
    first, last = (statistics.rms(fit[-1]) for fit in (fits[0], fits[-1]))
    return fits[-1] if (last < MAX_LEFT**2 * first).any() else fits[0]
