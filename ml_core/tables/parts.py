"""The readings that share one time column, from a wide table or one with a row per tag."""

import re
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa

from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import CHUNK_CELLS, MAX_CHANNELS
from ml_core.tables.blocks import BadRow, Block, distinct, renumbered, too_wide
from ml_core.tables.channels import Channel
from ml_core.tables.columns import Column
from ml_core.tables.flags import Flags
from ml_core.tables.header import split_unit
from ml_core.tables.layout import Layout
from ml_core.tables.mixtures import Mixtures
from ml_core.tables.numbers import Numbers, Parsed
from ml_core.tables.table import Table
from ml_core.tables.timeline import Timeline
from ml_core.tables.vocabulary import subject

SYSTEM_TAG = re.compile(r"\$.*\$")  # a logger's own events, such as being switched off


class Part:
    def __init__(
        self,
        layout: Layout,
        timeline: Timeline,
        numbers: Callable[[], Numbers],
        whole_column: Callable[[int], Iterator[pa.Array]],
    ) -> None:
        self.layout, self.timeline = layout, timeline
        self.channels: dict[int, Channel] = {}  # by column, or by the order in which tags came
        self.flagged = 0
        self._numbers = {column.place: numbers() for column in layout.values}
        self._flags = {
            flag.place: Flags(
                flag.name, partial(whole_column, flag.place), bool(layout.tag or subject(flag.name))
            )
            for flag in layout.flags.values()
        }
        self.mixtures = Mixtures(layout)
        self._plain: dict[int, str | None] = {}
        self._tags: dict[str, int] = {}
        self._of_all_tags = Channel("")

    def kept(self) -> list[Channel]:
        return [channel for channel in self.channels.values() if not channel.is_text]

    def words(self) -> list[str]:
        """Those taken as missing readings."""
        channels = [self._of_all_tags] if self.layout.tag else self.kept()
        return [word for channel in channels for word in channel.words]

    def plain(self) -> dict[int, str | None]:
        """The columns that last held only bare numbers and such words, with their decimal marks."""
        if self.layout.tag or not self.layout.time:  # words tell what a tag or a row is
            return {} if self.words() else self._plain
        labels = self.mixtures.places()
        return {
            place: mark
            for place, mark in self._plain.items()
            if place in self.channels and self.channels[place].measured and place not in labels
        }

    def tables(self, block: Block, times_us: np.ndarray) -> Iterator[Table]:
        bad = {place: flags.bad(block.column(place)) for place, flags in self._flags.items()}
        if self.layout.tag:
            yield from self._by_tag(block, times_us, self.layout.tag, bad)
        else:
            yield self._wide(block, times_us, bad)

    def _read(self, block: Block, column: Column, bad: dict[int, np.ndarray]) -> Parsed:
        with renumbered(block.lines):
            parsed = self._numbers[column.place].read(block.column(column.place))
        self._plain[column.place] = self._numbers[column.place].mark
        if not parsed.plain:
            del self._plain[column.place]
        if flag := self.layout.flags.get(column.place):
            for values in (parsed.values, parsed.switches):
                if values is not None:
                    self.flagged += int((~np.isnan(values[bad[flag.place]])).sum())
                    values[bad[flag.place]] = np.nan
        return parsed

    def _wide(self, block: Block, times_us: np.ndarray, bad: dict[int, np.ndarray]) -> Table:
        self.mixtures.check(block, times_us)
        kept, values = [], []
        for column in self.layout.values:
            parsed = self._read(block, column, bad)
            if not column.name and np.isnan(parsed.values).all():
                continue
            if column.place not in self.channels:
                name = column.name or _("column %d") % (column.place + 1)
                self.channels[column.place] = Channel(name, column.unit)
                self.channels[column.place].take(column.values, None)
            channel = self.channels[column.place]
            taken = channel.read(parsed)
            if not channel.is_text:
                kept.append(channel)
                values.append(taken)
        table = self._table(times_us, kept, np.reshape(values, (len(kept), len(block))).T)
        self.mixtures.count(block.lines, times_us, table.values)
        return table

    def _by_tag(
        self, block: Block, times_us: np.ndarray, tag: Column, bad: dict[int, np.ndarray]
    ) -> Iterator[Table]:
        texts, which = distinct(block.column(tag.place))
        codes = np.array([self._code(text) for text in texts], np.int16)[which]
        self.mixtures.check(block, keys := times_us * (MAX_CHANNELS + 1) + codes)
        parsed = self._read(block, self.layout.values[0], bad)
        self._of_all_tags.meet(parsed.words)
        values = parsed.values
        for column in self.layout.values[1:]:
            np.copyto(values, self._read(block, column, bad).values, where=np.isnan(values))
        if "" in texts and (lost := (which == texts.index("")) & ~np.isnan(values)).any():
            raise BadRow(
                block.lines[lost.argmax()],
                _("this reading has no tag; give it, or remove this row"),
            )
        if self.layout.unit:
            self._take_units(codes, block.column(self.layout.unit.place))
        if parsed.units is not None:
            self._take_units(codes, pa.array(parsed.units, pa.string()))
        order = np.argsort(codes, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
            if channel := self.channels.get(codes[rows[0]]):
                switches = None if parsed.switches is None else parsed.switches[rows]
                values[rows] = channel.take(values[rows], switches)
                if not channel.measured:
                    cells = block.column(self.layout.values[0].place).take(rows)
                    channel.meet(sorted(set(distinct(cells)[0]) & set(parsed.words)))
                if channel.is_text:
                    codes[rows] = -1
        named = codes >= 0
        self.mixtures.count(block.lines[named], keys[named], values[named, None])
        yield from self._spread(times_us[named], codes[named], values[named])

    def _code(self, text: str) -> int:
        name, unit = split_unit(text)
        if not name or SYSTEM_TAG.fullmatch(name):
            return -1
        code = self._tags.setdefault(canonical(name), len(self._tags))
        if code >= MAX_CHANNELS:
            raise too_wide()
        channel = self.channels.setdefault(code, Channel(name))
        channel.measure_in(unit or self.layout.values[0].unit)
        return code

    def _take_units(self, codes: np.ndarray, cells: pa.Array) -> None:
        units, which = distinct(cells)
        for pair in np.unique(codes.astype(np.int64) * len(units) + which):
            if channel := self.channels.get(pair // len(units)):
                channel.measure_in(units[pair % len(units)].strip("-"))

    def _spread(
        self, times_us: np.ndarray, codes: np.ndarray, values: np.ndarray
    ) -> Iterator[Table]:
        """A column for each tag. Tags that share no times make many cells, so those are halved."""
        present = np.flatnonzero(np.bincount(codes)).tolist()
        moments = np.unique(times_us[np.diff(times_us, prepend=times_us[:1] - 1) != 0])
        if len(moments) * len(present) > CHUNK_CELLS:
            for half in (slice(len(codes) // 2), slice(len(codes) // 2, None)):
                yield from self._spread(times_us[half], codes[half], values[half])
        elif len(moments):
            places = np.zeros(present[-1] + 1, int)
            places[present] = np.arange(len(present))
            spread = np.full((len(moments), len(present)), np.nan)
            given = ~np.isnan(values)
            spread[moments.searchsorted(times_us[given]), places[codes[given]]] = values[given]
            yield self._table(moments, [self.channels[code] for code in present], spread)

    def _table(self, times_us: np.ndarray, channels: list[Channel], values: np.ndarray) -> Table:
        names = tuple(channel.name for channel in channels)
        units = {channel.name: channel.unit for channel in channels if channel.unit}
        return Table(times_us, names, values, units, bool(self.layout.time))
