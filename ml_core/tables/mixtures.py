"""Repeated times: harmless, unless they come of several machines or too coarse a clock."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import vocabulary
from ml_core.tables.blocks import BadRow, Block, as_text, distinct, shown
from ml_core.tables.columns import Column
from ml_core.tables.layout import Layout

WITNESSES = 2000  # the first rows, kept to be compared with those of later blocks
FEWEST = 3  # repeated times that make a pattern
MOST_REPLACED = 0.55  # of the rows; a corrected export joined to the first replaces half


@dataclass
class Mixtures:
    """Watches for a column that names machines, or that differs whenever a time is repeated."""

    layout: Layout
    replaced: int = 0
    _names: dict[int, set[str]] = field(default_factory=dict)
    _keys: np.ndarray | None = None
    _cells: dict[int, pa.Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        labels, wide = self.layout.labels, not self.layout.tag
        alone = wide and len(self.layout.values) < 2  # the only readings are no label
        self._named = [column for column in labels if _names_machines(column, wide)]
        self.columns = [
            column
            for column in labels
            if column.kind == "text" or (column.kind == "number" and column.is_whole and not alone)
        ]

    def places(self) -> set[int]:
        """The columns that it compares as they are written."""
        return {column.place for column in self._named + self.columns}

    def check(self, block: Block, keys: np.ndarray) -> None:
        """`keys` (row,) are equal for rows of the same time and tag."""
        for column in self._named:
            names = self._names.setdefault(column.place, set())
            names |= set(distinct(block.column(column.place))[0]) - {""}
            if len(names) > 1:
                raise _several(column, sorted(names))
        if not self.columns:
            return
        cells = {column.place: block.column(column.place) for column in self.columns}
        self._compare(keys, cells)
        if not self.layout.tag:
            self._check_restarts(keys, cells)
        if self._keys is None:
            self._keys = keys[:WITNESSES].copy()
            self._cells = {place: as_text(c[:WITNESSES]) for place, c in cells.items()}
        elif len(again := np.flatnonzero(np.isin(keys, self._keys))):
            both = {
                place: pa.concat_arrays([self._cells[place], as_text(column.take(again))])
                for place, column in cells.items()
            }
            self._compare(np.append(self._keys, keys[again]), both)

    def count(self, lines: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
        """Counts the rows that overrule an earlier one; `values` is (row, channel)."""
        earlier, later = _repeats(keys)
        overruling = later[(np.abs(values[earlier] - values[later]) > 0).any(axis=1)]
        self.replaced += len(overruling)
        if len(overruling) > max(MOST_REPLACED * len(keys), 3 * FEWEST):
            raise BadRow(
                lines[overruling.min()],
                _(
                    "like most rows, this one repeats a time with other readings; export one"
                    " machine, with times fine enough to tell its rows apart"
                ),
            )

    def _check_restarts(self, keys: np.ndarray, cells: dict[int, pa.Array]) -> None:
        """Machines that follow one another share no times, but each starts the period again."""
        steps = np.sign(np.diff(keys))
        turns = np.flatnonzero(steps == (-1 if steps.sum() > 0 else 1)) + 1
        if not 0 < len(turns) < len(keys) / FEWEST:
            return
        first, second = np.split(keys, turns[:2])[:2]
        shared = min(first.max(), second.max()) - max(first.min(), second.min())
        if shared <= max(np.ptp(first), np.ptp(second)) / 2:
            return
        for column in (column for column in self.columns if column.kind == "text"):
            names, which = distinct(cells[column.place])
            if np.array_equal(np.flatnonzero(np.diff(which)) + 1, turns):
                raise _several(column, names)

    def _compare(self, keys: np.ndarray, cells: dict[int, pa.Array]) -> None:
        repeats, later = _repeats(keys)
        if not len(repeats):
            return
        times, counts = np.unique(keys[repeats], return_counts=True)
        for column in self.columns:
            one, other = (as_text(cells[column.place].take(rows)) for rows in (repeats, later))
            names = set(distinct(one)[0]) | set(distinct(other)[0])
            differs = pc.not_equal(one, other).to_numpy(zero_copy_only=False)
            if column.kind == "text":  # by time, as a machine may also repeat its own
                telling = len(np.unique(keys[repeats[differs]])) >= 0.9 * len(times)
                telling &= len(times) >= FEWEST or len(repeats) >= len(keys) / 2
                telling &= not any(
                    vocabulary.NOTHING.match(name) or vocabulary.BAD.match(name) for name in names
                )
            else:
                telling = len(times) >= FEWEST and len(names) <= counts.max() + 1
                telling &= differs.mean() >= 0.9
            if telling:
                raise _several(column, sorted(names))


def _repeats(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row whose key comes again, and the row in which it next does."""
    order = np.argsort(keys, kind="stable")
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    return order[again], order[again + 1]


def _names_machines(column: Column, wide: bool) -> bool:
    if column.kind == "number" and len(vocabulary.words(column.name)) < 2:
        return False  # "Turbine" may be its speed, but "Turbine ID" is not
    by_sensor = wide and column.kind == "text" and vocabulary.says(column.name, vocabulary.SURE_TAG)
    return (by_sensor or vocabulary.says(column.name, vocabulary.MACHINE)) and not column.is_worded


def _several(column: Column, names: list[str]) -> Refusal:
    return Refusal(
        _(
            "it holds several machines, such as %(one)s and %(other)s in the column %(name)s;"
            " save a table for each machine"
        )
        % {"one": shown(names[0]), "other": shown(names[1]), "name": shown(column.name)}
    )
