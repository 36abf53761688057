"""Cells as a file holds them, before they mean anything."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import MAX_CHANNELS

Rows = list[list[str]]


class BadRow(Refusal):
    """A refusal that its catcher completes with the place of the row."""

    def __init__(self, row: int | np.integer, cause: str) -> None:
        super().__init__(cause)
        self.row = int(row)


@contextmanager
def renumbered(places: np.ndarray) -> Iterator[None]:
    """Gives a `BadRow` among some rows the place that they have in a larger whole."""
    try:
        yield
    except BadRow as bad:
        raise BadRow(places[bad.row], str(bad)) from None


@dataclass(frozen=True)
class Block:
    columns: list[pa.Array]  # text with no nulls, numbers or timestamps
    lines: np.ndarray  # (row,) as an editor or a spreadsheet numbers them
    done: float  # the share of the file that ends with this block

    @classmethod
    def of(cls, rows: Rows, lines: Sequence[int], done: float) -> "Block":
        columns = [pa.array(cells, pa.string()) for cells in zip_longest(*rows, fillvalue="")]
        return cls(columns, np.array(lines), done)

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, place: int) -> pa.Array:
        """Rows may end early."""
        return self.columns[place] if place < len(self.columns) else pa.repeat("", len(self))

    def take(self, rows: np.ndarray) -> "Block":
        return Block([cells.take(rows) for cells in self.columns], self.lines[rows], self.done)


@dataclass
class Hints:
    """What a source may use to be quicker. The reader renews them between blocks."""

    only: Sequence[int] = ()  # if any, the other columns may be left blank
    numbers: Sequence[int] = ()  # columns that may come as floats, if they hold nothing but:
    mark: str = "."  # plain numbers with this decimal mark,
    words: Sequence[str] = ()  # and these words for a missing reading


class Source(Protocol):
    head: Rows  # the first rows, trimmed
    separator: str  # empty if it has rows, and no lines
    has_titles: bool  # or else the first row is the header

    def blocks(self, first: int, hints: Hints) -> Iterator[Block]:
        """From a row of `head` on."""


def as_text(cells: pa.Array) -> pa.Array:
    return cells if pa.types.is_string(cells.type) else cells.cast(pa.string()).fill_null("")


def as_bytes(cells: pa.Array) -> tuple[np.ndarray, bytes]:
    """The texts end to end, and (cell + 1,) where each starts."""
    _nulls, offsets, data = cells.buffers()
    starts = np.frombuffer(offsets, np.int32, len(cells) + 1, cells.offset * 4)
    return starts - starts[0], data[starts[0] : starts[-1]].to_pybytes() if data else b""


def from_bytes(starts: np.ndarray, data: bytes, kept: np.ndarray | None = None) -> pa.Array:
    mask = None if kept is None else pa.py_buffer(np.packbits(kept, bitorder="little"))
    buffers = [mask, pa.py_buffer(starts), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(starts) - 1, buffers)


def distinct(cells: pa.Array) -> tuple[list[str], np.ndarray]:
    """The different texts, trimmed, and (cell,) which of them each cell holds."""
    encoded = pc.dictionary_encode(as_text(cells))
    return [text.strip() for text in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def shown(cell: object) -> str:
    """A cell as a one-line message may quote it."""
    text = "".join(c if c.isprintable() else " " for c in str(cell).strip()[:61])
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'


def too_wide() -> Refusal:
    return Refusal(
        _("it has more than %(limit)d channels; export those of one machine")
        % {"limit": MAX_CHANNELS}
    )
