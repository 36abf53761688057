"""A table file that is asked for again and again, and parsed only once."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from ml_core.examples import Span
from ml_core.tables.files import TableFile
from ml_core.tables.ordering import in_order
from ml_core.tables.table import Table


@dataclass(frozen=True)
class Kept:
    file: TableFile
    scratch: Path  # a folder that outlasts it, so that memory does not grow with the file

    def __str__(self) -> str:
        return str(self.file)

    @property
    def path(self) -> Path:
        return self.file.path

    def tables(self, span: Span | None = None) -> Iterator[Table]:
        return in_order(self._chunks(), span)

    def _chunks(self) -> Iterator[Table]:
        for empty, times_us, values in self._saved:
            yield replace(empty, times_us=np.load(times_us), values=np.load(values))

    @cached_property
    def _saved(self) -> list[tuple[Table, Path, Path]]:
        folder, saved = Path(mkdtemp(dir=self.scratch)), []
        for number, chunk in enumerate(self.file.chunks()):
            np.save(times_us := folder / f"{number}-times.npy", chunk.times_us)
            np.save(values := folder / f"{number}-values.npy", chunk.values)
            saved.append((chunk.take(np.empty(0, int)), times_us, values))
        return saved
