"""The cells of a Parquet file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import CHUNK_CELLS, CHUNK_ROWS, HEAD_ROWS, MAX_COLUMNS
from ml_core.tables.blocks import Block, Hints, as_text, too_wide

INDEX = "__index_level_"


class Parquet:
    separator, has_titles = "", False

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as file:
            names = file.schema_arrow.names
            if len(names) > MAX_COLUMNS:
                raise too_wide()
            # A data frame's index is stored last, and shown first.
            self._order = sorted(range(len(names)), key=lambda n: not names[n].startswith(INDEX))
            batch = next(file.iter_batches(HEAD_ROWS, use_threads=False), None)
            columns = (
                [as_text(cells).to_pylist() for cells in self._columns(batch)] if batch else []
            )
        names = ["" if names[n].startswith(INDEX) else names[n] for n in self._order]
        self.head = [[cell.strip() for cell in row] for row in (names, *zip(*columns, strict=True))]

    @contextmanager
    def _open(self) -> Iterator[ParquetFile]:
        try:
            with ParquetFile(self.path, buffer_size=2**16, pre_buffer=False) as file:
                yield file
        except (pa.ArrowException, OSError, UnicodeError):
            raise Refusal(_("this Parquet file is damaged; export it again")) from None

    def blocks(self, first: int, hints: Hints) -> Iterator[Block]:
        done = 0
        with self._open() as file:
            size = min(CHUNK_ROWS, CHUNK_CELLS // 4 // len(self.head[0]))
            for batch in file.iter_batches(size, use_threads=False):
                lines = np.arange(done, done := done + len(batch)) + 1
                yield Block(self._columns(batch), lines, done / file.metadata.num_rows)

    def _columns(self, batch: pa.RecordBatch) -> list[pa.Array]:
        return [_plain(batch.column(place)) for place in self._order]


def _plain(cells: pa.Array) -> pa.Array:
    """Numbers, timestamps or text."""
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_timestamp(kind):
        return cells
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return cells.cast(pa.float64())
    try:
        return cells.cast(pa.string()).fill_null("")
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.repeat(str(kind), len(cells))  # lists and the like: left out, as text is
