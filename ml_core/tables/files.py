"""A table file of any format, as readings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.language import gettext as _
from ml_core.tables.blocks import BadRow, Source
from ml_core.tables.delimited import SEPARATORS, Delimited
from ml_core.tables.ordering import in_order
from ml_core.tables.parquet import Parquet
from ml_core.tables.reading import Reading
from ml_core.tables.table import Table
from ml_core.tables.workbooks import Workbook
from ml_core.tables.zones import zone_named


@dataclass(frozen=True)
class TableFile:
    path: Path
    timezone: str = "UTC"  # of times that name none
    date_order: str | None = None  # "dmy" or "mdy"
    name: str = ""  # for messages; the path by default
    notes: list[str] = field(default_factory=list, init=False, compare=False)  # of the last read

    def __str__(self) -> str:
        return self.name or str(self.path)

    def chunks(self, progress: Callable[[float], None] = lambda done: None) -> Iterator[Table]:
        """Pieces of bounded size, in the file's order. Rows may be unsorted or repeated.

        A refusal may come after any piece, the last one included.
        """
        with opened(self.path, str(self)) as source:
            if self.date_order not in (None, "", "dmy", "mdy"):
                raise Refusal(_("the date order must be dmy or mdy"))
            reading = Reading(source, zone_named(self.timezone), self.date_order or None)
            try:
                yield from (table for table in reading.chunks(progress) if table.channels)
            finally:
                self.notes[:] = reading.notes()
            if not any(part.kept() for part in reading.parts):
                raise Refusal(_("none of its columns holds readings; check the export"))

    def tables(self, span: Span | None = None) -> Iterator[Table]:
        return in_order(self.chunks(), span)


@contextmanager
def opened(path: Path, name: str, separators: str = SEPARATORS) -> Iterator[Source]:
    """A file's cells. Any refusal meanwhile gets the file's name, and the place of a bad row."""
    try:
        source = _source(path, separators)
        yield source
    except BadRow as bad:
        place = _("line %d") if source.separator else _("row %d")
        raise Refusal(f"{name}: {place % bad.row}: {bad}") from None
    except Refusal as refusal:
        raise Refusal(f"{name}: {refusal}") from None


def _source(path: Path, separators: str) -> Source:
    """By content, as an upload is stored with no suffix."""
    try:
        if path.exists() and not path.is_file():
            raise Refusal(_("it is not a file; name a CSV, xlsx or Parquet file"))
        with path.open("rb") as file:
            start = file.read(4)
    except OSError as error:
        raise Refusal(error.strerror) from None
    if not start:
        raise Refusal(_("it is empty; export it again"))
    if start == b"\xd0\xcf\x11\xe0":
        raise Refusal(_("it is an old or locked workbook; save it as xlsx, with no password"))
    if start == b"PK\x03\x04":
        return Workbook(path)
    return Parquet(path) if start == b"PAR1" else Delimited(path, separators)
