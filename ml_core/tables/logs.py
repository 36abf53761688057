"""An alarm or maintenance log, as events."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import header, log_columns, timeline, times, vocabulary, zones
from ml_core.tables.blocks import (
    BadRow,
    Block,
    Hints,
    Source,
    as_text,
    distinct,
    matching,
    renumbered,
    shown,
)
from ml_core.tables.columns import Column, is_day
from ml_core.tables.files import opened
from ml_core.tables.log_columns import Roles
from ml_core.tables.stamps import Stamps
from ml_core.tables.table import US
from ml_core.tables.times import DAY_US, NO_TIME

MAX_BYTES = 32 * 2**20
MAX_EVENTS = 100_000
MAX_DIFFERENT = {"machine": 500, "code": 2000}
SEPARATORS = "\t;|,"  # never a space: a log is full of words


@dataclass(frozen=True)
class Events:
    """In the file's order. A machine, code or description that it does not give is empty."""

    starts_s: list[float]  # since 1970
    ends_s: list[float]  # NaN where the log gives ends, but not this one
    machines: list[str]
    codes: list[str]
    descriptions: list[str]


@dataclass(frozen=True)
class LogFile:
    path: Path
    name: str  # for messages
    timezone: str = "UTC"  # of times that name none
    date_order: str = ""  # "dmy" or "mdy"
    columns: Mapping[str, str] = field(default_factory=dict)  # for any of log_columns.ROLES

    def roles(self) -> Roles:
        self._check_size()
        with opened(self.path, self.name, SEPARATORS) as source:
            return self._roles(_header(source))

    def events(self) -> Events:
        self._check_size()
        with opened(self.path, self.name, SEPARATORS) as source:
            found = _header(source)
            roles, block = self._roles(found), _whole(source, found)
            starts_us = self._times_us(block, roles, "start")
            _check_untimed(block, starts_us != NO_TIME, roles, source.head[: found.first])
            rows = np.flatnonzero(starts_us != NO_TIME)
            block, starts_us = block.take(rows), starts_us[rows]
            ends_s = self._ends_s(block, roles, starts_us)
            texts = [_texts(block, roles, role) for role in log_columns.TEXTS]
            return Events((starts_us / US).tolist(), ends_s.tolist(), *texts)

    def _check_size(self) -> None:
        if self.path.is_file() and self.path.stat().st_size > MAX_BYTES:
            raise Refusal(
                _("%(name)s: a log has at most %(limit)d MB; export a shorter time")
                % {"name": self.name, "limit": MAX_BYTES // 2**20}
            )

    def _roles(self, found: header.Header) -> Roles:
        columns: list[Column] = []
        repeats = Counter(map(canonical, found.names))
        for place, (name, unit) in enumerate(zip(found.names, found.units, strict=True)):
            cells = [header.cell(row, place) for row in found.sample]
            if not name or repeats[canonical(name)] > 1:
                name = f"{name} ({place + 1})".strip()
            if found.names[place] or any(cells):
                columns.append(Column(place, name, unit, cells))
        return log_columns.find(columns, self.columns)

    def _times_us(self, block: Block, roles: Roles, role: str) -> np.ndarray:
        """(row,) in UTC, or NO_TIME. In an hour that comes twice, an event is at its longest."""

        def file_order() -> str | None:
            dates = [as_text(block.column(c.place)) for c in roles["start"][:1] + roles["end"][:1]]
            return times.shown_order(Stamps(pa.concat_arrays(dates)))

        zone = zones.zone_named(self.timezone)
        with renumbered(block.lines):
            reader = times.Times(zone, self.date_order or None, file_order)
            times_us, in_utc = reader.read(timeline.joined(block, roles[role]))
        timed = times_us != NO_TIME
        local_us, in_utc, times_us = times_us[timed], in_utc[timed], times_us.copy()
        if (ahead_us := timeline.named_offset_us(roles[role], zone)) is not None:
            times_us[timed] = local_us - ~in_utc * ahead_us
        else:
            with renumbered(block.lines[timed]):
                times_us[timed] = zones.candidates(local_us, in_utc, zone)[int(role == "end")]
        return times_us

    def _ends_s(self, block: Block, roles: Roles, starts_us: np.ndarray) -> np.ndarray:
        start, end = roles["start"], roles["end"] or roles["start"]
        ends_us = self._times_us(block, roles, "end" if roles["end"] else "start")
        cells, given = as_text(block.column(end[-1].place)), ends_us != NO_TIME
        if len(end) == 1 and is_day(end[0]):  # at some time in that day
            ends_us[given] += DAY_US
        elif end[0] is start[0]:  # from 23:00 to 01:00 under one date
            ends_us[given & (ends_us < starts_us)] += DAY_US
        for bad, cause in (
            (~given & matching(cells, "[1-9]"), _("%s is not a date and time; correct it")),
            (given & (ends_us < starts_us), _("the end %s is before the start; correct it")),
        ):
            if bad.any():
                raise BadRow(block.lines[bad.argmax()], cause % shown(cells[int(bad.argmax())]))
        return np.where(given, ends_us / US, np.nan)


def _header(source: Source) -> header.Header:
    try:
        return header.find(source.head)
    except Refusal:
        raise Refusal(
            _("it needs a row of column names, such as start,end, and dated events below it")
        ) from None


def _whole(source: Source, found: header.Header) -> Block:
    blocks: list[Block] = []
    for block in source.blocks(found.first, Hints()):
        blocks.append(block)
        if sum(map(len, blocks)) > MAX_EVENTS:
            raise Refusal(_("it has more than %d rows; export a shorter time") % MAX_EVENTS)
    columns = [
        pa.concat_arrays([as_text(block.column(place)) for block in blocks])
        for place in range(len(found.names))
    ]
    return Block(columns, np.concatenate([block.lines for block in blocks]), 1)


def _check_untimed(block: Block, timed: np.ndarray, roles: Roles, above: list[list[str]]) -> None:
    """Remarks, totals and repeated titles are passed over, but an event is never dropped."""
    titles = {tuple(filter(None, row)) for row in above}
    rest = block.take(np.flatnonzero(~timed))
    trimmed = [pc.utf8_trim_whitespace(cells).to_pylist() for cells in rest.columns]
    for line, row in zip(rest.lines, zip(*trimmed, strict=True), strict=True):
        filled = tuple(filter(None, row))
        if not filled or filled in titles or vocabulary.SUMMARY.match(filled[0]):
            continue
        time = " ".join(row[column.place] for column in roles["start"]).strip()
        if time[:1].isdigit() or (len(filled) > 1 and not filled[0].endswith(":")):
            unread = _("%s is not a date and time; correct or remove this row") % shown(time)
            raise BadRow(line, unread if time else _("this event has no time; give or remove it"))
    if not timed.any():
        raise Refusal(_("it holds no events; check the export"))


def _texts(block: Block, roles: Roles, role: str) -> list[str]:
    """Each in the first of its spellings."""
    if not roles[role]:
        return [""] * len(block)
    different, which = distinct(block.column(roles[role][0].place))
    # A workbook's 1.5 comes as 1.5e0, and a data frame with blanks writes 7 as 7.0.
    tidied = [re.sub(r"^(\d+\.\d+)e0$|^(\d+)\.0$", r"\1\2", " ".join(t.split())) for t in different]
    spellings: dict[str, str] = {}
    texts = [spellings.setdefault(canonical(text), text) for text in tidied]
    if len(spellings) > MAX_DIFFERENT.get(role, MAX_EVENTS):
        raise Refusal(
            _("the column %(name)s has more than %(limit)d different values; choose another")
            % {"name": shown(roles.chosen[role]), "limit": MAX_DIFFERENT[role]}
        )
    return [texts[index] for index in which]
