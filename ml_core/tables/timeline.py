"""The time of each row of a file, and what becomes of rows that have none."""

import re
from collections.abc import Iterator
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import times, vocabulary, zones
from ml_core.tables.blocks import BadRow, Block, Source, as_text, distinct, matching, shown
from ml_core.tables.header import Header
from ml_core.tables.layout import Layout
from ml_core.tables.numbers import Numbers
from ml_core.tables.stamps import Stamps
from ml_core.tables.table import US

FOOTER_ROWS = 10
NAMED_ZONE = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z])\s*(?:([-+])(\d\d?):?(\d\d)?)?", re.I)
A_NUMBER = r"^\s*[-+]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\s*$"


class Timeline:
    """Reads block after block. A `BadRow` from here holds a line of the file."""

    def __init__(
        self, source: Source, header: Header, layout: Layout, zone: ZoneInfo, order: str | None
    ) -> None:
        self.source, self.header, self.layout, self.zone = source, header, layout, zone
        self.times = times.Times(zone, order, self._file_order)
        self.skipped = 0  # rows with numbers but no time, such as totals
        self._footer: list[BadRow] = []
        self._counted = 0
        self._last_us: int | None = None
        self._held: list[tuple[Block, np.ndarray]] = []

    def read(self, block: Block) -> Iterator[tuple[Block, np.ndarray]]:
        """Rows and their times in UTC. Those in a repeated hour wait for the row after it."""
        if not self.layout.time:
            block = self._without_remarks(block)
            if len(block):
                first, self._counted = self._counted, self._counted + len(block)
                yield block, np.arange(first, self._counted) * US
            return
        try:
            cells = self._cells(block)
            times_us, in_utc = self.times.read(cells)
            if not (timed := times_us != times.NO_TIME).all() or self._footer:
                self._check_untimed(block, cells, timed)
                if not timed.any():
                    return
                rows = np.flatnonzero(timed)
                block, times_us, in_utc = block.take(rows), times_us[rows], in_utc[rows]
            about = " ".join(f"{column.name} {column.unit}" for column in self.layout.time)
            if named := NAMED_ZONE.search(about):
                ahead_s = int(named[2] or 0) * 3600 + int(named[3] or 0) * 60
                times_us = times_us - ~in_utc * ahead_s * (-US if named[1] == "-" else US)
                in_utc = np.ones(len(block), bool)
            both = zones.candidates(times_us, in_utc, self.zone)
        except _AtLine:
            raise
        except BadRow as bad:
            raise BadRow(block.lines[bad.row], str(bad)) from None
        self._held.append((block, both))
        if both[0, -1] == both[1, -1]:
            yield from self.flush()

    def flush(self) -> Iterator[tuple[Block, np.ndarray]]:
        if not self._held:
            return
        blocks, parts = zip(*self._held, strict=True)
        self._held, both, tags = [], np.concatenate(parts, axis=1), None
        if (tag := self.layout.tag) and (both[0] != both[1]).any():
            tags = distinct(pa.concat_arrays([block.column(tag.place) for block in blocks]))[1]
        try:
            times_us = zones.resolve(both, tags, self.zone, self._last_us)
        except BadRow as bad:
            lines = np.concatenate([block.lines for block in blocks])
            raise BadRow(lines[bad.row], str(bad)) from None
        self._last_us = int(times_us[-1])
        ends = np.cumsum([len(block) for block in blocks])
        yield from zip(blocks, np.split(times_us, ends[:-1]), strict=True)

    def _cells(self, block: Block) -> pa.Array:
        """The columns that make up the time, joined."""
        columns = self.layout.time
        if len(columns) == 1:
            return block.column(columns[0].place)
        parts = [pc.utf8_trim_whitespace(as_text(block.column(c.place))) for c in columns]
        if canonical(columns[0].name) == "year":
            parts[:3] = [pc.binary_join_element_wise(*parts[:3], "-")]
        elif columns[0].kind == "moment":
            parts[0] = pc.replace_substring_regex(parts[0], r"[ T]0?0:00.*", "")
        elif columns[0].kind == "number" and columns[0].values.min() < times.SERIALS[1]:
            days = Numbers(mark=".").read(parts[0]).values - times.SERIAL_1970
            parts[0] = as_text(pa.array(np.floor(days).astype("M8[D]"), from_pandas=True))
        if len(parts) == 1:
            return parts[0]
        clock = parts[1:] if len(parts) > 2 or columns[-1].kind == "clock" else [parts[1], "00"]
        # The T keeps a date whose time of day is blank from passing for midnight.
        return pc.binary_join_element_wise(parts[0], pc.binary_join_element_wise(*clock, ":"), " T")

    def _file_order(self) -> str | None:
        place = self.layout.time[0].place
        for block in self.source.blocks(self.header.first, [place]):
            if order := times.shown_order(Stamps(pc.unique(as_text(block.column(place))))):
                return order
        return None

    def _check_untimed(self, block: Block, cells: pa.Array, timed: np.ndarray) -> None:
        """Remarks, totals and a footer are passed over, but a reading is never dropped."""
        last_timed = np.flatnonzero(timed).max(initial=-1)
        if self._footer and last_timed >= 0:
            raise self._footer[0]
        rows = np.flatnonzero(~timed)
        rest = block.take(rows)
        self._check_headers(rest, rows)
        numeric = np.zeros(len(rows), bool)
        for column in self.layout.values:
            numeric |= matching(as_text(rest.column(column.place)), A_NUMBER)
        for row in rows[numeric]:
            texts = [str(column[row].as_py() or "").strip() for column in block.columns]
            if texts == self.header.cells:
                continue
            self.skipped += 1
            if not any(map(vocabulary.SUMMARY.match, texts[:3])):
                written = " ".join(texts[c.place] for c in self.layout.time if c.place < len(texts))
                cause = (
                    _("%(value)s is not a date and time; correct or remove this row")
                    if written.strip()
                    else _("these readings have no time; give it, or remove this row")
                )
                self._footer.append(_AtLine(block.lines[row], cause % {"value": shown(written)}))
                if row < last_timed or written[:1].isdigit() or len(self._footer) > FOOTER_ROWS:
                    raise self._footer[0]

    def _check_headers(self, block: Block, rows: np.ndarray) -> None:
        """Where files were joined, the columns of each must be the same."""
        names = [canonical(text) for text in self.header.cells]
        own = [names[c.place] for c in self.layout.time or self.layout.values]
        found = np.zeros(len(block), bool)
        for cells in block.columns if any(own) else ():
            texts, which = distinct(cells)
            found |= np.array([bool(t) and canonical(t) in own for t in texts], bool)[which]
        for row in np.flatnonzero(found):
            texts = [canonical(str(column[row])) for column in block.columns]
            filled = sum(map(bool, texts))
            if filled > 1 and "\t".join(texts).rstrip() != "\t".join(names).rstrip():
                raise _AtLine(
                    block.lines[row],
                    _("the columns change here; save each part as a file of its own"),
                )

    def _without_remarks(self, block: Block) -> Block:
        """With no times, every row counts but empty ones, headers, remarks and totals."""
        if not pa.types.is_string((first := block.column(0)).type):
            return block
        rows = np.flatnonzero(~matching(first, A_NUMBER))
        if not len(rows):
            return block
        rest = block.take(rows)
        self._check_headers(rest, rows)
        texts, which = distinct(rest.column(0))
        total = np.array([bool(vocabulary.SUMMARY.match(text)) for text in texts])[which]
        header = np.array([bool(text) and text == self.header.cells[0] for text in texts])[which]
        filled = np.zeros(len(rows), bool)
        for cells in rest.columns[1:] or rest.columns:
            filled |= matching(as_text(cells), r"\S")
        self.skipped += int(total.sum())
        dropped = rows[total | header | ~filled]
        return block.take(np.delete(np.arange(len(block)), dropped)) if len(dropped) else block


class _AtLine(BadRow):
    """Its row is a line of the file already."""
