"""What each column of a table is for, judged by its name and its first cells."""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from ml_core.tables import vocabulary
from ml_core.tables.columns import Column, time_columns
from ml_core.tables.flags import is_flag, judged_by
from ml_core.tables.header import SAMPLE_ROWS
from ml_core.tables.numbers import numbers_in
from ml_core.tables.vocabulary import says, says_time, subject, words

LONG_RUN = 10  # even steps that no sensor makes by chance


@dataclass
class Layout:
    time: list[Column]  # none; one; a date and a time of day; or year, month, day and so on
    values: list[Column]  # with one row per tag, one, or one for each type of value
    tag: Column | None = None
    unit: Column | None = None
    flags: dict[int, Column] = field(default_factory=dict)  # by the place of the value they judge
    labels: list[Column] = field(default_factory=list)  # those that may tell machines apart
    left_out: list[Column] = field(default_factory=list)
    milliseconds: Column | None = None


def find(columns: list[Column]) -> list[Layout]:
    """One layout, or one for each channel where each has a time column of its own."""
    moments = sum(column.kind == "moment" for column in columns)
    for grouped in (_by_name, _by_place) if moments > 1 else ():
        layouts = [_layout(group[:1], group[1:]) for group in grouped(columns)]
        channels = [[c for c in one.values if c.name or c.sample] for one in layouts]
        if len(layouts) > 1 and all(len(own) == 1 for own in channels):
            return layouts
    time = time_columns(columns)
    return [_layout(time, [column for column in columns if column not in time])]


def _by_name(columns: list[Column]) -> list[list[Column]]:
    """Each time with the columns that are named like it, if that leaves no reading over."""
    groups = {subject(column.name): [column] for column in columns if column.kind == "moment"}
    for column in columns:
        if not _is_bookkeeping(column, timed=True):
            if subject(column.name) not in groups:
                return []
            groups[subject(column.name)].append(column)
    return list(groups.values())


def _by_place(columns: list[Column]) -> list[list[Column]]:
    """Each time with the columns after it. The channel's name may stand over its times."""
    moments = [column.place for column in columns if column.kind == "moment"]
    if moments[:1] != [0]:
        return []
    groups = [columns[start:end] for start, end in pairwise([*moments, len(columns)])]
    for group in groups:
        if len(group) > 1 and not group[1].name and not says_time(group[0].name):
            group[1] = replace(group[1], name=group[0].name, unit=group[0].unit)
    return groups


def _layout(time: list[Column], others: list[Column]) -> Layout:
    milliseconds = next(filter(_is_milliseconds, others), None) if time else None
    left_out = [c for c in others if c is not milliseconds and _is_bookkeeping(c, bool(time))]
    others = [column for column in others if column not in (*left_out, milliseconds)]
    flags = [column for column in others if is_flag(column)]
    rest = [column for column in others if column not in flags]
    if not (time and (found := _by_tag(time, rest, flags))):
        judged = judged_by(flags, rest)
        values = [column for column in others if column not in judged.values()]
        found = Layout(time, values, flags=judged, labels=values if time else [])
    return replace(found, left_out=found.left_out + left_out, milliseconds=milliseconds)


def _is_milliseconds(column: Column) -> bool:
    return says(column.name, vocabulary.MILLISECONDS) and column.all_match(r"^\d{1,3}$")


def _is_bookkeeping(column: Column, timed: bool) -> bool:
    """Another time, or a count of rows or seconds."""
    if column.kind != "number":
        return column.kind in ("moment", "date", "clock")
    said = words(column.name)
    values = numbers_in(column.cells[:SAMPLE_ROWS])
    steps = np.diff(values)
    if says(column.name, vocabulary.ALSO_READINGS, frozenset()) or said == ["x", "value"]:
        sure = len(steps) >= LONG_RUN or (len(steps) > 1 and values[0] == 0)
        return bool(sure and not timed and steps[0] > 0 and np.allclose(steps, steps[0]))
    if says_time(column.name):
        return bool((steps >= 0).all())
    if not column.is_whole:
        return False
    counts = bool(np.count_nonzero(np.abs(steps) == 1) >= 0.8 * len(steps))
    if said in ([], ["unnamed", "0"]):  # a data frame's index, whatever was done to its rows
        shuffled = column.place == 0 and len(set(values)) == len(values)
        return counts or shuffled or bool((steps > 0).all())
    named = says(column.name, vocabulary.COUNTER) or said[-1] == "ndx"
    return named and counts


def _by_tag(time: list[Column], columns: list[Column], flags: list[Column]) -> Layout | None:
    unit = next((c for c in columns if says(c.name, vocabulary.UNIT) and c.kind != "number"), None)
    columns = [column for column in columns if column is not unit]
    values = [c for c in columns if says(c.name, vocabulary.VALUE) and not _is_numbering(c)]
    others = [column for column in columns if column not in values]
    texts = [column for column in others if _is_label(column)]
    named = [c for c in others if _names_tags(c) and (c in texts or (values and _is_code(c)))]
    if not (named or texts):
        return None
    tag = max(named or texts, key=lambda c: (len(set(c.cells)), c.kind == "text"))
    moments = list(zip(*(column.cells for column in time), strict=True))
    shared = len(set(zip(moments, tag.cells, strict=True))) > 1.2 * len(set(moments))
    numeric = [column for column in others if column.kind == "number" and column is not tag]
    if not values:  # the one column of numbers, whatever its name
        several = named and words(tag.name) != ["name"] and len(set(tag.cells)) > 1
        fits, values = len(numeric) == 1 and (shared or several), numeric
    elif tag.kind == "number":  # a "Signal" may as well be a reading
        fits = shared or _is_numbering(tag) or says(tag.name, vocabulary.SURE_TAG)
    else:  # an export sorted by tag may show only one of them in its first rows
        remark = set(words(tag.name)) & vocabulary.REMARK
        recurring = not remark and len(set(tag.cells)) <= len(tag.cells) / 2
        fits = bool(named) or (not numeric and (shared or recurring))
    if not fits:
        return None
    values = [c for c in values if words(c.name) in (["intvalue"], ["floatvalue"])] or values[:1]
    rest = [column for column in columns if column not in (tag, *values)]
    flag = max(flags, key=_clarity, default=None)
    judged = {value.place: flag for value in values if flag}
    return Layout(time, values, tag, unit, judged, rest, rest + [c for c in flags if c is not flag])


def _is_label(column: Column) -> bool:
    full = len(column.cells) - column.cells.count("") > 0.9 * len(column.cells)
    return (
        full
        and column.kind == "text"
        and not column.is_worded
        and not says(column.name, vocabulary.MACHINE)
    )


def _is_code(column: Column) -> bool:
    return column.kind == "text" or (column.kind == "number" and column.is_whole)


def _names_tags(column: Column) -> bool:
    numbered = says(column.name, vocabulary.VALUE) and _is_numbering(column)  # as in ValueID
    return numbered or says(column.name, vocabulary.TAG)


def _is_numbering(column: Column) -> bool:
    return bool(set(words(column.name)) & vocabulary.NUMBERING)


def _clarity(flag: Column) -> tuple[bool, bool]:
    """Of several flags, OPC's codes are the surest, and then any that is named a quality."""
    return "192" in flag.sample, bool(set(words(flag.name)) & vocabulary.QUALITY)
