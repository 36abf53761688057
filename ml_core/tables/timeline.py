"""The time in UTC of each row of a file."""

import re
from collections.abc import Iterator
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import times, zones
from ml_core.tables.blocks import Block, Hints, Source, as_text, distinct, renumbered, shown
from ml_core.tables.columns import MIDNIGHT, Column
from ml_core.tables.header import Header
from ml_core.tables.layout import Layout
from ml_core.tables.numbers import Numbers
from ml_core.tables.stamps import Stamps
from ml_core.tables.strays import Strays
from ml_core.tables.table import US

NAMED_ZONE = re.compile(r"(?<![a-z])(?:utc|gmt)(?![a-z])\s*(?:([-+])(\d\d?):?(\d\d)?)?", re.I)


class Timeline:
    """Reads block after block. A `BadRow` from here holds a line of the file."""

    def __init__(
        self, source: Source, header: Header, layout: Layout, zone: ZoneInfo, order: str | None
    ) -> None:
        self.source, self.header, self.layout, self.zone = source, header, layout, zone
        self.times = times.Times(zone, order, self._file_order)
        self.strays = Strays(header.cells, source.head[: header.first], layout)
        self._ahead_us = named_offset_us(layout.time, zone)
        self._counted = 0
        self._last_us: int | None = None
        self._held: list[tuple[Block, np.ndarray]] = []

    def read(self, block: Block) -> Iterator[tuple[Block, np.ndarray]]:
        """Rows and their times. Those in a repeated hour wait for the row after it."""
        if not self.layout.time:
            if len(block := self.strays.removed(block)):
                first, self._counted = self._counted, self._counted + len(block)
                yield block, np.arange(first, self._counted) * US
            return
        with renumbered(block.lines):
            times_us, in_utc = self.times.read(joined(block, self.layout.time))
        self.strays.check(block, timed := times_us != times.NO_TIME)
        if not timed.any():
            return
        if not timed.all():
            rows = np.flatnonzero(timed)
            block, times_us, in_utc = block.take(rows), times_us[rows], in_utc[rows]
        if column := self.layout.milliseconds:
            extra_us = 1000 * np.nan_to_num(
                Numbers(mark=".").read(block.column(column.place)).values
            )
            times_us = times_us + extra_us.clip(0, US).astype(np.int64) * (times_us % US == 0)
        if self._ahead_us is not None:
            times_us, in_utc = times_us - ~in_utc * self._ahead_us, np.ones_like(in_utc)
        with renumbered(block.lines):
            both = zones.candidates(times_us, in_utc, self.zone)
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
        with renumbered(np.concatenate([block.lines for block in blocks])):
            times_us = zones.resolve(both, tags, self.zone, self._last_us)
        self._last_us = int(times_us[-1])
        ends = np.cumsum([len(block) for block in blocks])
        yield from zip(blocks, np.split(times_us, ends[:-1]), strict=True)

    def _file_order(self) -> str | None:
        place = self.layout.time[0].place
        for block in self.source.blocks(self.header.first, Hints([place])):
            if order := times.shown_order(Stamps(times.runs(as_text(block.column(place)))[0])):
                return order
        return None


def named_offset_us(columns: list[Column], zone: ZoneInfo) -> int | None:
    """As in `Time (UTC+01:00)`. `Time (CET)` is said all year round, so a chosen zone stands."""
    written = " ".join(f"{column.name} {column.unit}" for column in columns)
    if not (named := NAMED_ZONE.search(written)):
        hours = {times.HOURS_AHEAD.get(word) for word in re.findall("[A-Z]{3,}", written)} - {None}
        if zone.key != "UTC" or not hours:
            return None
        if len(hours) > 1:
            raise Refusal(_("%s has summer time; choose its time zone") % shown(written))
        return (hours.pop() or 0) * times.HOUR_US
    ahead_s = int(named[2] or 0) * 3600 + int(named[3] or 0) * 60
    return ahead_s * (-US if named[1] == "-" else US)


def joined(block: Block, columns: list[Column]) -> pa.Array:
    """The columns that make up the time, as one."""
    if len(columns) == 1:
        return block.column(columns[0].place)
    parts = [pc.utf8_trim_whitespace(as_text(block.column(c.place))) for c in columns]
    if canonical(columns[0].name) == "year":
        date, clock = pc.binary_join_element_wise(*parts[:3], "-"), parts[3:]
        if not clock:
            return date
    else:
        date, clock = _date(parts[0], columns[0]), parts[1:]
    if len(clock) > 1 or (canonical(columns[-1].name) == "hour" and columns[-1].kind == "number"):
        time = pc.binary_join_element_wise(*[*clock, "00"][:3], ":")
    else:
        time = _time_of_day(clock[0], columns[-1])
    # The T keeps a date whose time of day is blank from passing for midnight.
    return pc.binary_join_element_wise(date, time, "T")


def _date(cells: pa.Array, column: Column) -> pa.Array:
    if column.kind == "number" and column.values.min() < times.SERIALS[1]:
        days = np.floor(Numbers(mark=".").read(cells).values) - times.SERIAL_1970
        days[~(np.abs(days) < times.SERIALS[1])] = np.nan
        return as_text(pa.array(days.astype("M8[D]"), from_pandas=True))
    return pc.replace_substring_regex(cells, MIDNIGHT, "") if column.kind == "moment" else cells


def _time_of_day(cells: pa.Array, column: Column) -> pa.Array:
    if column.kind == "moment":  # on the day from which a spreadsheet counts
        return pc.replace_substring_regex(cells, r"^\S+[ T]", "")
    if column.kind != "number":
        return cells
    if column.is_day_share:
        seconds = np.round(Numbers(mark=".").read(cells).values * 86_400)
        blank = ~((seconds >= 0) & (seconds < 86_400))
        return as_text(pa.array(np.where(blank, 0, seconds).astype("i4"), pa.time32("s"), blank))
    cells = pc.replace_substring_regex(cells, r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3")
    return pc.replace_substring_regex(cells, r"^(\d\d)(\d\d)$", r"\1:\2")
