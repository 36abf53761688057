"""What each column of a table is for, judged by its name and its first cells."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from ml_core.tables import vocabulary
from ml_core.tables.columns import Column, time_columns
from ml_core.tables.flags import is_flag, judged_by
from ml_core.tables.header import SAMPLE_ROWS, Header, cell
from ml_core.tables.numbers import is_number, number
from ml_core.tables.vocabulary import says, says_time, words


@dataclass
class Layout:
    time: list[Column]  # none; one; a date and a time of day; or year, month, day and so on
    values: list[Column]  # with one row per tag, only one
    tag: Column | None = None
    unit: Column | None = None
    flags: dict[int, Column] = field(default_factory=dict)  # by the place of the value they judge
    labels: list[Column] = field(default_factory=list)  # those that may tell machines apart
    left_out: list[Column] = field(default_factory=list)


def find(header: Header) -> list[Layout]:
    """One layout, or one for each channel where each has a time column of its own."""
    columns = [
        Column(place, name, unit, [cell(row, place) for row in header.sample])
        for place, (name, unit) in enumerate(zip(header.names, header.units, strict=True))
    ]
    moments = [column.place for column in columns if column.kind == "moment"]
    if len(moments) > 1 and moments[0] == 0:
        groups = [columns[start:end] for start, end in pairwise([*moments, len(columns)])]
        layouts = [_layout(group[:1], group[1:]) for group in groups]
        if all(sum(bool(c.name or c.sample) for c in one.values) == 1 for one in layouts):
            return layouts
    time = time_columns(columns)
    return [_layout(time, [column for column in columns if column not in time])]


def _layout(time: list[Column], others: list[Column]) -> Layout:
    left_out = [column for column in others if _is_bookkeeping(column, bool(time))]
    others = [column for column in others if column not in left_out]
    flags = [column for column in others if is_flag(column)]
    rest = [column for column in others if column not in flags]
    if time and (found := _by_tag(time, rest, flags)):
        found.left_out += left_out
        return found
    judged = judged_by(flags, rest)
    values = [column for column in others if column not in judged.values()]
    return Layout(time, values, flags=judged, labels=values if time else [], left_out=left_out)


def _is_bookkeeping(column: Column, timed: bool) -> bool:
    """Another time, or a count of rows or seconds: these only ever grow."""
    if column.kind != "number":
        return column.kind in ("moment", "date", "clock")
    steps = np.diff([number(text) for text in column.cells[:SAMPLE_ROWS] if is_number(text)])
    if says_time(column.name):
        even = len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0])
        short = len(column.name) < 3  # T is more often a temperature
        return bool(even and not timed if short else (steps >= 0).all())
    if (column.values % 1).any():
        return False
    if not words(column.name):
        return bool((steps > 0).all() or abs(np.median(steps)) == 1)
    named = says(column.name, vocabulary.COUNTER, vocabulary.FILLER | {"0"})
    return named and bool(not len(steps) or abs(np.median(steps)) == 1)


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
        if not (shared or (tags and words(tag.name) != ["name"] and len(set(tag.cells)) > 1)):
            return None
        value = value or numeric[0]
    rest = [column for column in columns if column not in (tag, value)]
    flag = min(flags, key=lambda c: not set(words(c.name)) & vocabulary.QUALITY, default=None)
    left_out = rest + [column for column in flags if column is not flag]
    return Layout(time, [value], tag, unit, {value.place: flag} if flag else {}, rest, left_out)
