"""The conditions that a machine is judged at: its marked context, or else its apparent load."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml_core.results import RUNNING
from ml_core.sensors import statistics
from ml_core.sensors.expectation import Expectation, Expected
from ml_core.sensors.loads import Gauge, Loads

# How far past its healthy range a context channel may go: shares of that range, and of its level.
RANGE_MARGIN, LEVEL_MARGIN = 0.15, 0.02
MIN_KNOWN_ROWS = 50


class Setting(NamedTuple):
    expected: Expected
    outside: np.ndarray  # (row, channel): a context channel is beyond the learned range
    load: np.ndarray  # (row, 1)


@dataclass(frozen=True)
class Context:
    channels: np.ndarray  # (context,) channel numbers
    low: np.ndarray
    width: np.ndarray
    margin: np.ndarray  # as a share of the width

    @classmethod
    def fit(cls, values: np.ndarray, marked: np.ndarray) -> Self:
        low, high = statistics.quantiles(values[:, marked], [0.001, 0.999])
        noise = statistics.noise(values[:, marked])
        slack = np.maximum(LEVEL_MARGIN * np.abs(low + high) / 2, 3 * noise) + 1e-9
        # The noise of a steady context is no range of conditions, and must not be fitted as one.
        width = np.maximum(high - low, 4 * slack)
        margin = (RANGE_MARGIN * (high - low) + slack - (width - high + low) / 2) / width
        return cls(np.flatnonzero(marked), (low + high - width) / 2, width, margin)

    def scaled(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(row, context) from about 0 to 1, and which of them are outside, and so made NaN."""
        places = (values[:, self.channels] - self.low) / self.width
        outside = np.abs(places - 0.5) > 0.5 + self.margin
        return np.where(outside, np.nan, places), outside


@dataclass(frozen=True)
class Conditions:
    """While a context channel has no reading, the machine is judged as if none were marked."""

    context: Context
    gauge: Gauge | None
    by_context: Expectation | None
    by_load: Expectation
    by_nothing: Expectation
    main: int  # the context channel that moves the others most, among them
    loads: Loads | None

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        bridged: list[np.ndarray],
        marked: np.ndarray,
        resolution: np.ndarray,
        *,
        lagged: bool,
        history_s: float,
        seed: int,
    ) -> Self:
        """From the readings to judge, and the same rows by stretch with their gaps bridged."""

        def expect(conditions: list[np.ndarray]) -> Expectation:
            return Expectation.fit(
                values, conditions, resolution, lagged=lagged, history_s=history_s
            )

        joined = np.concatenate(bridged)
        context = Context.fit(joined, marked)
        gauge = Gauge.fit(joined, resolution > 0) if lagged else None
        by_nothing = expect([each[:, :0] for each in bridged])
        by_load = expect([gauge.load(each) for each in bridged]) if gauge else by_nothing
        by_context, main, load = None, 0, gauge.load(joined) if gauge else None
        places = context.scaled(joined)[0]
        if marked.any() and (~np.isnan(places).any(axis=1)).sum() >= MIN_KNOWN_ROWS:
            by_context = expect([context.scaled(each)[0] for each in bridged])
            main = int(
                np.log1p(by_context.effect / by_context.unit)[:, ~marked].sum(axis=1).argmax()
            )
            load = places[:, [main]]
        loads = Loads.fit(load, seed) if lagged and load is not None else None
        return cls(context, gauge, by_context, by_load, by_nothing, main, loads)

    @property
    def first(self) -> Expectation:
        return self.by_context or self.by_load

    @property
    def memory_rows(self) -> int:
        return max(self.first.lags_rows, default=0) if self.gauge or self.by_context else 0

    def at(self, bridged: np.ndarray) -> Setting:
        """From (row, channel), which is NaN throughout where the machine is not running."""
        outside = np.zeros(bridged.shape, bool)
        places, outside[:, self.context.channels] = self.context.scaled(bridged)
        load = self.gauge.load(bridged) if self.gauge else np.full((len(bridged), 1), np.nan)
        choices = [(self.by_load, load)] if self.gauge else []
        if self.by_context:
            choices.insert(0, (self.by_context, places))
            load = places[:, [self.main]]
        (expectation, conditions), *fallbacks = [*choices, (self.by_nothing, bridged[:, :0])]
        usual, spread = expectation.at(conditions)
        wanted = ~np.isnan(bridged).all(axis=1) & ~outside.any(axis=1)
        for expectation, conditions in fallbacks:
            if (unknown := wanted & np.isnan(usual[:, 0])).any():
                usual[unknown], spread[unknown] = (e[unknown] for e in expectation.at(conditions))
        return Setting(Expected(usual, spread), outside, load)

    def states(self, load: np.ndarray, ends: np.ndarray) -> list[str]:
        return self.loads.names(load, ends) if self.loads else [RUNNING] * len(ends)
