"""Readings in memory, and the one way to ask anything for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from ml_core.examples import Span, canonical

US = 1_000_000  # microseconds in a second


class Readings(Protocol):
    """A file, a table, or what a server has stored for one machine."""

    def tables(self, span: Span | None = None) -> Iterator["Table"]:
        """The rows within a span, ends included, in pieces of bounded size.

        They come in time order with no time twice. Pieces may differ in their channels.
        """


@dataclass(frozen=True)
class Table:
    times_us: np.ndarray  # (row,) int64 since 1970 in UTC; if not `timed`, row numbers times US
    channels: tuple[str, ...]  # distinct, even when compared by `canonical`
    values: np.ndarray  # (row, channel) float64: finite, or NaN where nothing was measured
    units: dict[str, str] = field(default_factory=dict)  # of those channels that have one
    timed: bool = True
    # By `canonical` name: those whose source reports only changes, and is repeated in between.
    held: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.times_us)

    @property
    def span(self) -> Span:
        return int(self.times_us.min()) / US, int(self.times_us.max()) / US

    def take(self, rows: slice | np.ndarray) -> "Table":
        return replace(self, times_us=self.times_us[rows], values=self.values[rows])

    def within(self, span: Span | None) -> "Table":
        """Its rows must be in time order."""
        if span is None:
            return self
        first, last = self.times_us.searchsorted([round(span[0] * US), round(span[1] * US) + 1])
        return self if last - first == len(self) else self.take(slice(first, last))

    def columns(self, channels: Sequence[str]) -> np.ndarray:
        """(row, channel) for the channels named, whatever their case; NaN for those it lacks."""
        if tuple(channels) == self.channels:
            return self.values
        places = {canonical(name): place for place, name in enumerate(self.channels)}
        found = np.array([places.get(canonical(name), -1) for name in channels], int)
        values = np.full((len(self), len(channels)), np.nan)
        values[:, found >= 0] = self.values[:, found[found >= 0]]
        return values

    def tables(self, span: Span | None = None) -> Iterator["Table"]:
        if len(table := merge([self]).within(span)):
            yield table


def merge(tables: Iterable[Table]) -> Table:
    """One table in time order with no time twice. Of two values for one cell, the later stands."""
    tables = list(tables)
    if not tables:
        return Table(np.empty(0, np.int64), (), np.empty((0, 0)))
    spellings: dict[str, str] = {}
    for names in dict.fromkeys(table.channels for table in tables):
        for name in names:
            spellings.setdefault(canonical(name), name)
    channels = tuple(spellings.values())
    units = {spellings[canonical(n)]: unit for table in tables for n, unit in table.units.items()}
    times_us = np.concatenate([table.times_us for table in tables])
    parts = [table.columns(channels) for table in tables]
    values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if (np.diff(times_us) <= 0).any():
        times_us, places = np.unique(times_us, return_inverse=True)
        merged = np.full((len(times_us), len(channels)), np.nan)
        for column, given in enumerate(values.T):
            measured = ~np.isnan(given)
            merged[places[measured], column] = given[measured]  # numpy keeps the last of repeats
        values = merged
    held = frozenset(key for table in tables for key in table.held)
    return Table(times_us, channels, values, units, tables[0].timed, held)
