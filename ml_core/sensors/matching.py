"""A file that a model is asked to judge."""

from collections.abc import Iterator
from dataclasses import dataclass

from ml_core.errors import Refusal
from ml_core.examples import Span, canonical
from ml_core.language import gettext as _
from ml_core.tables.table import Readings, Table

MAX_NAMED = 5


@dataclass
class Matched:
    """Refuses a file with none of the model's channels, as it is read: reading twice is slow."""

    file: Readings
    channels: tuple[str, ...]
    timed: bool = True  # known from the first rows on

    def __str__(self) -> str:
        return str(self.file)

    @property
    def notes(self) -> list[str]:
        return getattr(self.file, "notes", [])

    def tables(self, span: Span | None = None) -> Iterator[Table]:
        known = set(map(canonical, self.channels))
        for table in self.file.tables(span):
            if known.isdisjoint(map(canonical, table.channels)):
                message = _("%(name)s: it has none of the model's channels, such as %(channels)s")
                words = {"name": self, "channels": ", ".join(self.channels[:MAX_NAMED])}
                raise Refusal(message % words)
            self.timed = table.timed
            yield table
