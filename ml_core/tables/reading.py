"""One pass over a file: its cells, by their layout, become tables."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import zip_longest
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables import CHUNK_ROWS, channels, flags, header, layout
from ml_core.tables.blocks import BadRow, Block, Hints, Source, as_text, distinct, matching, shown
from ml_core.tables.columns import Column
from ml_core.tables.mixtures import Mixtures
from ml_core.tables.numbers import Numbers, shown_mark
from ml_core.tables.parts import Part
from ml_core.tables.table import Table
from ml_core.tables.timeline import Timeline


class Reading:
    """A `BadRow` from here holds a line of the file."""

    def __init__(self, source: Source, zone: ZoneInfo, order: str | None) -> None:
        self.source = source
        if source.has_titles:
            self.header = header.find(source.head)
        elif len(source.head) > 1:
            self.header = header.Header(
                source.head[0], *header.named(source.head[0], [], []), 1, source.head[1:]
            )
        else:
            raise header.no_readings()
        layouts = layout.find(self._columns())
        numbers = partial(Numbers, cache(self._file_mark), habit=self._habit(layouts[0]))
        self.parts = [
            Part(found, Timeline(source, self.header, found, zone, order), numbers, self._column)
            for found in layouts
        ]

    def _columns(self) -> list[Column]:
        names = zip(self.header.names, self.header.units, strict=True)
        cells = zip_longest(self.header.names, *self.header.sample, fillvalue="")
        columns = [
            Column(place, name, unit, own)
            for place, ((name, unit), (_name, *own)) in enumerate(zip(names, cells, strict=False))
        ]
        # A "Quality" that starts blank may yet turn out to be a measurement.
        later: dict[int, set[str]] = {c.place: set() for c in columns if flags.is_silent(c)}
        for block in self.source.blocks(self.header.first, Hints(list(later))) if later else ():
            for place, texts in later.items():
                if len(texts) < header.SAMPLE_ROWS:
                    texts.update(distinct(block.column(place))[0][: header.SAMPLE_ROWS])
        for place, texts in later.items():
            columns[place] = replace(columns[place], cells=sorted(texts))
        return columns

    def _habit(self, found: layout.Layout) -> str | None:
        """The decimal mark of those who save files in this way."""
        dotted = any(column.all_match(r"^\d\d?\.\d\d?\.\d") for column in found.time[:1])
        return {",": ".", ";": "," if dotted else None}.get(self.source.separator)

    def chunks(self, progress: Callable[[float], None]) -> Iterator[Table]:
        hints = Hints()
        for block in self.source.blocks(self.header.first, hints):
            self._check_width(block)
            try:
                timed = [list(part.timeline.read(block)) for part in self.parts]
            except BadRow as bad:
                raise self._with_machines(bad, block) from None
            yield from self._tables(timed)
            self._renew(hints)
            progress(block.done)
        yield from self._tables([part.timeline.flush() for part in self.parts])

    def _with_machines(self, bad: BadRow, block: Block) -> BadRow:
        """Whoever must export again for the times should learn of both faults at once."""
        found = self.parts[0].layout
        if found.time and not found.tag:
            cells = [as_text(block.column(column.place)) for column in found.time]
            try:
                Mixtures(found).check(block, distinct(pc.binary_join_element_wise(*cells, " "))[1])
            except Refusal as other:
                return BadRow(bad.row, _("%(one)s. Also, %(other)s") % {"one": bad, "other": other})
        return bad

    def _tables(self, timed: Sequence[Iterable[tuple[Block, np.ndarray]]]) -> Iterator[Table]:
        tables = (
            table
            for part, blocks in zip(self.parts, timed, strict=True)
            for block, times_us in blocks
            for table in part.tables(block, times_us)
        )
        for table in tables:
            channels.check([c for part in self.parts for c in part.kept()])
            for first in range(0, len(table), CHUNK_ROWS):
                yield table.take(slice(first, first + CHUNK_ROWS))

    def _renew(self, hints: Hints) -> None:
        plain = {place: mark for part in self.parts for place, mark in part.plain().items()}
        hints.mark = "," if "," in plain.values() else "."
        hints.numbers = [place for place, mark in plain.items() if mark in (None, hints.mark)]
        hints.words = self._words()

    def _words(self) -> list[str]:
        return list(dict.fromkeys(word for part in self.parts for word in part.words()))

    def _check_width(self, block: Block) -> None:
        for cells in block.columns[len(self.header.names) :]:
            if (filled := matching(as_text(cells), r"\d")).any():
                raise BadRow(
                    block.lines[filled.argmax()],
                    _(
                        "this row has more cells than there are column names;"
                        " check its separators and decimal commas"
                    ),
                )

    def _column(self, place: int) -> Iterator[pa.Array]:
        return (
            block.column(place) for block in self.source.blocks(self.header.first, Hints([place]))
        )

    def _file_mark(self) -> str | None:
        places = [column.place for part in self.parts for column in part.layout.values]
        for block in self.source.blocks(self.header.first, Hints(places)):
            columns = [block.column(place) for place in places]
            mark = shown_mark(columns)
            if mark or not any(matching(as_text(cells), r"\d,\d").any() for cells in columns):
                return mark
        return None

    def notes(self) -> list[str]:
        met = [channel for part in self.parts for channel in part.channels.values()]
        left_out = [c.name for part in self.parts for c in part.layout.left_out if c.name]
        left_out += [channel.name for channel in met if channel.is_text]
        notes = []
        if not self.parts[0].layout.time:
            notes.append(_("It has no dates, so its rows are numbered from 0."))
        if left_out:
            notes.append(_("Left out, as they are not readings: %s.") % _listed(left_out))
        if words := self._words():
            notes.append(_("Taken as missing: cells such as %s.") % _listed(words, 5))
        if flagged := sum(part.flagged for part in self.parts):
            notes.append(_("Readings taken as missing for their quality flag: %d.") % flagged)
        if skipped := max(part.timeline.strays.skipped for part in self.parts):
            notes.append(_("Rows left out as totals or a footer: %d.") % skipped)
        if replaced := sum(part.mixtures.replaced for part in self.parts):
            notes.append(
                _("Rows that repeat a time with other readings: %d. The later reading stands.")
                % replaced
            )
        return notes


def _listed(names: list[str], most: int = 10) -> str:
    return ", ".join([*map(shown, names[:most]), *["…"] * (len(names) > most)])
