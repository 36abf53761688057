"""The conditions that a machine is judged at: its marked context, or else its apparent load."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ml_core.results import RUNNING
from ml_core.sensors import statistics
from ml_core.sensors.expectation import Expectation, Expected
from ml_core.sensors.loads import AGREEMENT, Gauge, Loads

# How far past its healthy range a context channel may go: shares of that range, and of its level.
RANGE_MARGIN, LEVEL_MARGIN = 0.15, 0.02
MAX_EFFECT = 1.0  # spreads, across a context's range, for a channel to be judged beyond it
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
    varied: np.ndarray  # enough for the history to show which channels it moves

    @classmethod
    def fit(cls, values: np.ndarray, marked: np.ndarray) -> Self:
        low, high = statistics.quantiles(values[:, marked], [0.001, 0.999])
        noise = statistics.noise(values[:, marked])
        slack = np.maximum(LEVEL_MARGIN * np.abs(low + high) / 2, 3 * noise) + 1e-9
        # The noise of a steady context is no range of conditions, and must not be fitted as one.
        width = np.maximum(high - low, 4 * slack)
        margin = (RANGE_MARGIN * (high - low) + slack - (width - high + low) / 2) / width
        return cls(
            np.flatnonzero(marked), (low + high - width) / 2, width, margin, width == high - low
        )

    def scaled(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(row, context) from about 0 to 1, and which of them are outside, and so made NaN."""
        places = (values[:, self.channels] - self.low) / self.width
        outside = np.abs(places - 0.5) > 0.5 + self.margin
        return np.where(outside, np.nan, places), outside

    def at_edge(self, values: np.ndarray) -> np.ndarray:
        """(row, channel) with context held to its range, where it is known what that moves."""
        held, own = values.copy(), values[:, self.channels]
        held[:, self.channels] = np.where(
            self.varied, own.clip(self.low, self.low + self.width), own
        )
        return held


@dataclass(frozen=True)
class Conditions:
    """While a context channel has no reading, the machine is judged as if none were marked."""

    context: Context
    gauge: Gauge | None
    unmarked_load: bool  # the gauge shows a load that no context channel does
    by_context: Expectation | None
    by_load: Expectation
    by_nothing: Expectation
    main: int  # the condition that moves the channels most
    loads: Loads | None

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        bridged: list[np.ndarray],
        marked: np.ndarray,
        resolution: np.ndarray,
        levels: np.ndarray,
        *,
        ordered: bool,
        history_s: float,
        seed: int,
    ) -> Self:
        """From the readings to judge, and the same rows by stretch with their gaps bridged."""

        def expect(conditions: list[np.ndarray]) -> Expectation:
            return Expectation.fit(
                values, conditions, resolution, levels, ordered=ordered, history_s=history_s
            )

        joined = np.concatenate(bridged)
        context = Context.fit(joined, marked)
        gauge = Gauge.fit(joined, resolution > 0) if ordered else None
        by_nothing = expect([each[:, :0] for each in bridged])
        by_load = expect([gauge.load(each) for each in bridged]) if gauge else by_nothing
        found = cls(context, gauge, False, None, by_load, by_nothing, 0, None)
        places = context.scaled(joined)[0]
        if marked.any() and (~np.isnan(places).any(axis=1)).sum() >= MIN_KNOWN_ROWS:
            if gauge:
                both = np.hstack([gauge.load(joined), places])
                alike = np.abs(statistics.correlations(both - statistics.mean(both))[0, 1:])
                found = replace(found, unmarked_load=bool(alike.max() < AGREEMENT))
            by_context = expect([found._marked(each) for each in bridged])
            moved = np.nansum(np.log1p(by_context.effect / by_context.unit)[:, ~marked], axis=1)
            found = replace(found, by_context=by_context, main=int(moved.argmax()))
        if ordered and (found.by_context or gauge):
            load = found._choices(joined)[0][1][:, [found.main]]
            found = replace(found, loads=Loads.fit(load, seed))
        return found

    @property
    def first(self) -> Expectation:
        return self.by_context or self.by_load

    @property
    def memory_rows(self) -> int:
        return max((*self.first.terms.lags_rows, *self.by_load.terms.lags_rows), default=0)

    def at(self, bridged: np.ndarray) -> Setting:
        """From (row, channel), which is NaN throughout where the machine is not running."""
        outside = np.zeros(bridged.shape, bool)
        beyond = self.context.scaled(bridged)[1]
        outside[:, self.context.channels] = beyond
        (expectation, first), *fallbacks = self._choices(bridged)

        def expect(expectation: Expectation, conditions: np.ndarray) -> Expected:
            found = expectation.at(conditions)
            gauged = self.unmarked_load or expectation is not self.by_context
            if self.gauge and gauged and conditions.shape[1]:
                found.slack[:] += np.outer(self.gauge.blur(bridged), expectation.effect[-1])
            return found

        expected = expect(expectation, first)
        if beyond.any() and self.by_context:  # the channels that it hardly moves are still judged
            moves = self.by_context.effect[: beyond.shape[1]] > MAX_EFFECT * self.by_context.unit
            unmoved = beyond.any(axis=1, keepdims=True) & ~(beyond @ moves)
            at_edge = expect(self.by_context, self._marked(self.context.at_edge(bridged)))
            for whole, part in zip(expected, at_edge, strict=True):
                whole[unmoved] = part[unmoved]
        wanted = ~np.isnan(bridged).all(axis=1) & ~outside.any(axis=1)
        for expectation, conditions in fallbacks:
            if (unknown := wanted & np.isnan(expected.usual[:, 0])).any():
                for whole, part in zip(expected, expect(expectation, conditions), strict=True):
                    whole[unknown] = part[unknown]
        return Setting(expected, outside, first[:, self.main : self.main + 1])

    def _marked(self, bridged: np.ndarray) -> np.ndarray:
        places = self.context.scaled(bridged)[0]
        if self.gauge and self.unmarked_load:
            return np.hstack([places, self.gauge.load(bridged)])
        return places

    def _choices(self, bridged: np.ndarray) -> list[tuple[Expectation, np.ndarray]]:
        """Each expectation with its conditions, the best informed first."""
        marked = [(self.by_context, self._marked(bridged))] if self.by_context else []
        gauged = [(self.by_load, self.gauge.load(bridged))] if self.gauge else []
        return [*marked, *gauged, (self.by_nothing, bridged[:, :0])]

    def states(self, load: np.ndarray, ends: np.ndarray) -> list[str]:
        return self.loads.names(load, ends) if self.loads else [RUNNING] * len(ends)
