"""What each column of a table is for, judged by its name and its first cells."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import stamps, times, vocabulary
from ml_core.tables.blocks import Rows, shown
from ml_core.tables.header import SAMPLE_ROWS, Header, cell
from ml_core.tables.numbers import is_number, number
from ml_core.tables.vocabulary import says, says_time, words


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    name: str
    unit: str
    cells: list[str]  # of the first rows

    @cached_property
    def sample(self) -> list[str]:
        filled = [text for text in self.cells if text]
        return filled[:: max(len(filled) // SAMPLE_ROWS, 1)]

    @cached_property
    def kind(self) -> str:
        """`moment`, `date`, `clock`, `number`, `text` or `blank`."""
        kinds = Counter(stamps.kind(t) or ("number" if is_number(t) else "") for t in self.sample)
        if kinds["moment"]:  # midnight may be written as its date alone
            kinds["moment"] += kinds.pop("date", 0)
        if self.sample and (most := kinds.most_common(1)[0][0]):
            return most
        return "number" if kinds["number"] else "text" if self.sample else "blank"

    @cached_property
    def values(self) -> np.ndarray:
        return np.array([number(text) for text in self.sample if is_number(text)])


@dataclass
class Layout:
    time: list[Column]  # none; one; a date and a time of day; or year, month, day and so on
    values: list[Column]  # with one row per tag, only one
    tag: Column | None = None
    unit: Column | None = None
    flags: dict[int, Column] = field(default_factory=dict)  # by the place of the value they judge
    labels: list[Column] = field(default_factory=list)  # those that may tell machines apart
    left_out: list[Column] = field(default_factory=list)


def find(header: Header, head: Rows) -> list[Layout]:
    """One layout, or one for each channel where each has a time column of its own."""
    rows = [row for row in head[header.first :] if any(row) and row != header.cells]
    columns = [
        Column(place, name, unit, [cell(row, place) for row in rows])
        for place, (name, unit) in enumerate(zip(header.names, header.units, strict=True))
    ]
    moments = [column.place for column in columns if column.kind == "moment"]
    if len(moments) > 1 and moments[0] == 0:
        groups = [columns[start:end] for start, end in pairwise([*moments, len(columns)])]
        layouts = [_layout(group[:1], group[1:]) for group in groups]
        if all(sum(bool(c.name or c.sample) for c in one.values) == 1 for one in layouts):
            return layouts
    time = _time(columns)
    return [_layout(time, [column for column in columns if column not in time])]


def _time(columns: list[Column]) -> list[Column]:
    def first(*kinds: str) -> list[Column]:
        """Of several, the fullest, and then the one that is named as the time."""
        found = [column for column in columns if column.kind in kinds]
        return sorted(
            found,
            key=lambda c: (sum(map(bool, c.cells)) < len(c.cells) / 2, not says_time(c.name)),
        )[:1]

    moment, date, clock = first("moment"), first("date"), first("clock")
    if moment and not (clock and all(re.search(r"[ T]0?0:00", t) for t in moment[0].sample)):
        return moment
    counted = [column for column in columns if _counts_time(column)]
    if clock and (day := date or moment or counted[:1]):
        return day + clock
    named = {canonical(column.name): column for column in columns}
    calendar = [named.get(word) for word in vocabulary.CALENDAR]
    parts = [column for column in calendar[: [*calendar, None].index(None)] if column]
    if date and "hour" in named:
        return date + [column for column in calendar[3:] if column]
    if found := max(counted, key=lambda c: len(set(c.sample)), default=None):
        if not date or len(set(found.sample)) > len(set(date[0].sample)):
            return [found]
    if date or len(parts) >= 3:
        return date or parts
    for column in columns:
        if column in clock or (says_time(column.name) and _looks_dated(column)):
            raise Refusal(
                _(
                    "%(value)s in the column %(name)s is not a full date and time; export the times"
                    " like 2026-01-31 13:45:00"
                )
                % {"value": shown(column.sample[0]), "name": shown(column.name)}
            )
    return []


def _looks_dated(column: Column) -> bool:
    return column.kind == "text" and bool(re.search(r"\d\D+\d", column.sample[0]))


def _counts_time(column: Column) -> bool:
    """Whether its numbers are epoch times, a spreadsheet's days or dates with no separators."""
    if column.kind != "number":
        return False
    plain = says_time(column.name) or not column.name
    if not (plain or set(words(column.name)) & (vocabulary.TIME - {"data", "t"})):
        return False
    middle = np.median(column.values)
    if any(times.is_epoch(middle, 1000**power) for power in range(4)):
        return True
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?", column.sample[0]):
        return True
    elapsed = vocabulary.MEASURE.fullmatch(column.unit) or len(column.name) < 3
    return plain and not elapsed and times.SERIALS[0] <= column.values.min() < times.SERIALS[1]


def _layout(time: list[Column], others: list[Column]) -> Layout:
    left_out = [column for column in others if _is_bookkeeping(column)]
    others = [column for column in others if column not in left_out]
    flags = [column for column in others if _is_flag(column)]
    rest = [column for column in others if column not in flags]
    if time and (found := _by_tag(time, rest, flags)):
        found.left_out += left_out
        return found
    judged = _judged(flags, rest)
    values = [column for column in others if column not in judged.values()]
    return Layout(time, values, flags=judged, labels=values if time else [], left_out=left_out)


def _is_bookkeeping(column: Column) -> bool:
    """Another time, or a count of rows or seconds: these only ever grow."""
    if column.kind != "number":
        return column.kind in ("moment", "date", "clock")
    steps = np.diff([number(text) for text in column.cells[:SAMPLE_ROWS] if is_number(text)])
    if says_time(column.name):
        even = len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0])
        return even if len(column.name) < 3 else bool((steps >= 0).all())
    named = says(column.name, vocabulary.COUNTER, vocabulary.FILLER | {"0"})
    counts = len(steps) == 0 or abs(np.median(steps)) == 1
    return bool((named or not words(column.name)) and counts)


def _is_flag(column: Column) -> bool:
    said = set(words(column.name)[-2:])
    if column.kind == "number":
        whole = (column.values == column.values.round()).all()
        return bool(whole and said & (vocabulary.QUALITY | vocabulary.STATUS))
    return bool(said & (vocabulary.QUALITY | vocabulary.STATUS))


def _judged(flags: list[Column], values: list[Column]) -> dict[int, Column]:
    """In a wide table, a flag judges the channel that it names or follows, or else them all."""
    about = vocabulary.QUALITY | vocabulary.STATUS | {"code"}
    by_name = {tuple(w for w in words(c.name) if w != "value"): c for c in values}
    judged: dict[int, Column] = {}
    for flag in flags:
        subject = tuple(word for word in words(flag.name) if word not in about)
        said = set(words(flag.name))
        if flag.kind == "number":  # a status or a product's quality may be a reading
            coded = 192 in flag.values and set(flag.values) <= {*range(0, 220, 4)}
            sure = coded or said & vocabulary.VALIDITY or (subject and said & vocabulary.QUALITY)
        else:
            sure = not flag.sample or any(
                vocabulary.GOOD.match(text) or vocabulary.BAD.match(text) for text in flag.sample
            )
            switched = all(text.lower() in vocabulary.SWITCH for text in flag.sample)
            sure = sure and not (flag.sample and switched and said & vocabulary.STATUS)
        if sure and subject in by_name:
            judged[by_name[subject].place] = flag
        elif sure and not subject:
            several = sum(other.name == flag.name for other in flags) > 1
            for column in values:
                if not several or column.place == flag.place - 1:
                    judged.setdefault(column.place, flag)
    return judged


def _by_tag(time: list[Column], columns: list[Column], flags: list[Column]) -> Layout | None:
    unit = next((c for c in columns if says(c.name, vocabulary.UNIT) and c.kind != "number"), None)
    columns = [column for column in columns if column is not unit]
    value = next((column for column in columns if says(column.name, vocabulary.VALUE)), None)
    texts = [
        column
        for column in columns
        if column.kind == "text"
        and column is not value
        and sum(map(bool, column.cells)) > 0.9 * len(column.cells)
        and not says(column.name, vocabulary.MACHINE)
    ]
    tags = [c for c in columns if says(c.name, vocabulary.TAG) and (value or c in texts)]
    numeric = [c for c in columns if c.kind == "number" and c is not value and c not in tags]
    if not (tags or texts):
        return None
    tag = max(tags or texts, key=lambda c: (len(set(c.cells)), c.kind == "text"))
    if not (value and tags):  # the names do not say so, but the cells may
        if len(numeric) != (0 if value else 1):
            return None
        moments = list(zip(*(column.cells for column in time), strict=True))
        shared = len(set(zip(moments, tag.cells, strict=True))) > 1.2 * len(set(moments))
        if not (shared or (tags and len(set(tag.cells)) > 1)):
            return None
        value = value or numeric[0]
    rest = [column for column in columns if column not in (tag, value)]
    flag = min(flags, key=lambda c: not set(words(c.name)) & vocabulary.QUALITY, default=None)
    left_out = rest + [column for column in flags if column is not flag]
    return Layout(time, [value], tag, unit, {value.place: flag} if flag else {}, rest, left_out)
