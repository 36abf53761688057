"""A column as its name and its first cells show it, and which columns give the time."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import stamps, times, vocabulary
from ml_core.tables.blocks import shown
from ml_core.tables.header import SAMPLE_ROWS
from ml_core.tables.numbers import is_number, numbers_in
from ml_core.tables.vocabulary import says_time, words

MIDNIGHT = r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? AM)$"


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    name: str
    unit: str
    cells: list[str]  # of the first rows

    @cached_property
    def sample(self) -> list[str]:
        filled = list(filter(None, self.cells))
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
        return np.array(numbers_in(self.sample))

    @property
    def is_worded(self) -> bool:
        """Whether it holds a sensor's words, such as ON or Bad, rather than names."""
        return all(
            text.lower() in vocabulary.SWITCH
            or vocabulary.BAD.match(text)
            or vocabulary.NOTHING.match(text)
            for text in self.sample
        )

    @property
    def is_whole(self) -> bool:
        return not (self.values % 1).any()

    @property
    def is_day_share(self) -> bool:
        return self.kind == "number" and not self.is_whole and self.values.max() < 1

    def all_match(self, pattern: str) -> bool:
        return all(re.search(pattern, text) for text in self.sample)


def time_columns(columns: list[Column]) -> list[Column]:
    """None; one; a date and a time of day; or year, month, day and so on."""
    # Of several, the fullest, and then the one that is named as the time.
    columns = sorted(
        columns, key=lambda c: (c.cells.count("") > len(c.cells) / 2, not says_time(c.name))
    )
    clocks = [column for column in columns if is_time_of_day(column)]
    dated = [
        c for c in columns if c not in clocks and (c.kind in ("moment", "date") or counts_time(c))
    ]
    dated.sort(key=lambda column: column.kind == "number")
    whole = [column for column in dated if not is_day(column)]
    dated = [column for column in dated if column not in whole]
    if whole and (says_time(whole[0].name) or not (dated and clocks)):
        return whole[:1]
    named = {canonical(column.name): column for column in columns}
    day, hour = (
        [named[word] for word in takewhile(named.__contains__, fields)]
        for fields in (("year", "month", "day"), ("hour", "minute", "second"))
    )
    clock = clocks[:1] or hour
    if dated and clock:
        return [dated[0], *clock]
    if not dated and len(day) == 3:
        return day + clock
    for column in columns:
        unread = column not in dated and column.sample and says_time(column.name)
        if column.kind == "clock" or (unread and (_looks_dated(column) or _repeats(dated))):
            raise Refusal(
                _(
                    "%(value)s in the column %(name)s is not a full date and time; export the times"
                    " like 2026-01-31 13:45:00"
                )
                % {"value": shown(column.sample[0]), "name": shown(column.name)}
            )
    return dated[:1] or list(filter(_ticks, columns))[:1]


def is_time_of_day(column: Column) -> bool:
    if column.kind == "moment":
        return column.all_match(r"^(1899|190[04])\D")  # as a spreadsheet writes a bare time
    if column.kind == "number" and says_time(column.name) and len(column.name) > 2:
        spelled = (r"^[0-2]\d[0-5]\d$", r"^[0-2]\d([0-5]\d){2}$")
        return not column.unit and (column.is_day_share or any(map(column.all_match, spelled)))
    return column.kind == "clock"


def is_day(column: Column) -> bool:
    if column.kind == "number":
        return column.all_match(r"^(\d{5}|\d{8})$")
    return column.kind == "date" or column.all_match(MIDNIGHT)


def _repeats(dated: list[Column]) -> bool:
    return any(len(set(column.cells)) < len(column.cells) for column in dated)


def _looks_dated(column: Column) -> bool:
    return column.kind == "text" and bool(re.search(r"\d\D+\d", column.sample[0]))


def counts_time(column: Column) -> bool:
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


def _ticks(column: Column) -> bool:
    """Whether it holds epoch times under a name that does not say so. A meter is less regular."""
    if column.kind != "number" or column.unit:
        return False
    if not any(times.is_epoch(column.values, 1000**power).all() for power in range(4)):
        return False
    steps = np.diff(numbers_in(column.cells))
    steps = steps[steps != 0]
    usual = np.median(steps) if len(steps) > 1 else np.nan
    regular = np.count_nonzero(np.isclose(steps, usual, rtol=0.02)) > 0.7 * len(steps)
    return bool(regular or set(words(column.name)) & vocabulary.EVENT)
