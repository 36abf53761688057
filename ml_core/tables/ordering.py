"""Putting the pieces of a file in time order, without holding them all in memory."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise
from typing import IO

import numpy as np

from ml_core.examples import Span
from ml_core.tables import CHUNK_CELLS, CHUNK_ROWS
from ml_core.tables.table import Table, merge

STRIDE = 256  # of a piece on disk, every so many times stay in memory


@dataclass(frozen=True)
class _Stored:
    """A piece in time order, as rows of its time and its values."""

    empty: Table
    offset: int
    rows: int
    marks_us: np.ndarray
    last_us: int

    @classmethod
    def write(cls, table: Table, file: IO[bytes]) -> "_Stored":
        offset, times_us = file.tell(), table.times_us
        file.write(np.column_stack([times_us, table.values.view(np.int64)]).tobytes())
        empty = table.take(np.empty(0, int))
        return cls(empty, offset, len(table), times_us[::STRIDE].copy(), int(times_us[-1]))

    def read(self, file: IO[bytes], start_us: int, end_us: int) -> Table:
        """The rows from the start, and before the end."""
        first = max(int(self.marks_us.searchsorted(start_us)) - 1, 0) * STRIDE
        count = min(int(self.marks_us.searchsorted(end_us)) * STRIDE, self.rows) - first
        width = len(self.empty.channels) + 1
        file.seek(self.offset + first * width * 8)
        rows = np.frombuffer(file.read(count * width * 8), np.int64).reshape(count, width)
        rows = rows[slice(*rows[:, 0].searchsorted([start_us, end_us]))].copy()
        return replace(self.empty, times_us=rows[:, 0], values=rows[:, 1:].view(np.float64))


def in_order(chunks: Iterable[Table], span: Span | None) -> Iterator[Table]:
    """Every piece has all the channels. The first comes once the last chunk has been read."""
    tables = (table for chunk in chunks if len(table := merge([chunk]).within(span)))
    firsts = list(islice(tables, 2))
    if len(firsts) < 2:
        yield from firsts
        return
    with tempfile.TemporaryFile() as file:
        pieces = [_Stored.write(table, file) for table in chain(firsts, tables)]
        firsts.clear()
        empty = merge(piece.empty for piece in pieces)
        rows = min(CHUNK_ROWS, CHUNK_CELLS // max(len(empty.channels), 1)) // 2
        marks_us = np.sort(np.concatenate([piece.marks_us for piece in pieces]))
        starts = np.array([piece.marks_us[0] for piece in pieces])
        ends = np.array([piece.last_us for piece in pieces])
        cuts = [*np.unique(marks_us[:: max(rows // STRIDE, 1)]), ends.max() + 1]
        for start, end in pairwise(cuts):
            within = np.flatnonzero((starts < end) & (ends >= start))
            yield merge([empty, *(pieces[index].read(file, start, end) for index in within)])
