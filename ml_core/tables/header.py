"""Where a table's readings start, and what the rows above them call its columns."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, islice, zip_longest

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import HEAD_ROWS, MAX_UNIT, stamps, vocabulary
from ml_core.tables.blocks import Rows
from ml_core.tables.numbers import is_number

BRACKETED = re.compile(r"(.*?)\s*(?:\[([^\[\]]*)\]|\(([^()]*)\))")
NARROW = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")  # from full-width brackets
SAMPLE_ROWS = 60


@dataclass(frozen=True)
class Header:
    cells: list[str]  # as written
    names: list[str]
    units: list[str]
    first: int  # the row in which the readings start
    sample: Rows  # the first rows of readings


def no_readings() -> Refusal:
    return Refusal(
        _("there are no readings in its first %(rows)d rows; check the export")
        % {"rows": HEAD_ROWS}
    )


def cell(row: list[str], place: int) -> str:
    return row[place] if place < len(row) else ""


def split_unit(text: str) -> tuple[str, str]:
    """`Temp [°C]` has a unit; `Temp (inlet)` and `Temp[2]` are names."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if len(text) < 1000 and (found := BRACKETED.fullmatch(text.translate(NARROW))) and found[1]:
        unit = (found[2] or found[3] or "").strip()
        if (
            len(unit) <= MAX_UNIT
            and not unit.isdigit()
            and (found[2] is not None or _is_unit(unit))
        ):
            return found[1], unit.strip("-")
    return text, ""


def body_of(head: Rows) -> Rows:
    """The largest run of rows that hold times and numbers, or else just one of the two."""
    runs = groupby((row for row in head if any(row)), _has_data)
    found = [list(rows) for has_data, rows in runs if has_data]
    found.sort(key=lambda rows: sum(len(row) - row.count("") for row in rows))
    return next(filter(is_series, found[::-1]), found[-1] if found else [])


def is_series(rows: Rows) -> bool:
    place = time_column(rows)
    dated = (row for row in rows if place is not None and stamps.kind(cell(row, place)))
    return len(list(islice((row for row in dated if any(map(is_number, row))), 2))) == 2


def time_column(body: Rows) -> int | None:
    sample = body[:: max(len(body) // SAMPLE_ROWS, 1)]
    for place, cells in enumerate(zip_longest(*sample, fillvalue="")):
        if sum(stamps.kind(text) in ("moment", "date") for text in cells) >= len(sample) / 2:
            return place
    return None


def find(head: Rows) -> Header:
    if not (body := body_of(head)):
        raise no_readings()
    timed = time_column(body)

    def is_reading(row: list[str]) -> bool:
        return _has_data(row) if timed is None else bool(stamps.kind(cell(row, timed)))

    start = next(row for row in body if is_reading(row))
    end = next(index for index, row in enumerate(head) if row is start)
    used = {place for row in body[-SAMPLE_ROWS:] for place, text in enumerate(row) if text}
    above = [index for index in range(end) if any(head[index]) and not is_reading(head[index])]
    if not above:
        raise Refusal(_("its columns have no names; add a row of names above the readings"))
    best = max(above, key=lambda index: (*_merit(head, index, used, timed), index))
    # A header may be repeated on every page, or be that of a later file joined to this one.
    names = set(head[best]) - {""}
    at = next(
        index
        for index in above
        if head[index] == head[best] or (names & set(head[index]) and is_reading(head[index + 1]))
    )
    first = next(
        index
        for index in range(at + 1, end + 1)
        if is_reading(head[index]) or cell(head[index], timed or 0)[:1].isdigit()
    )
    names_and_units = named(head[at], head[at - 1] if at else [], head[at + 1 : first])
    return Header(head[at], *names_and_units, first, list(filter(is_reading, head[first:])))


def named(cells: list[str], groups: list[str], below: Rows) -> tuple[list[str], list[str]]:
    """Names and units, from the header and the rows above and below it."""
    written = [re.sub(r"^#\s+", "", text) for text in cells]
    names, units = map(list, zip(*map(split_unit, written), strict=True))
    if unit_row := next(filter(_is_units, below), None):
        units = [unit or _bare(cell(unit_row, place)) for place, unit in enumerate(units)]
    # Columns of one name are told apart by the groups above them, or else by their units.
    spanning = [cell(groups, 0)]
    for place in range(1, len(names)):
        spanning.append(cell(groups, place) or spanning[-1])
    if _repeated(names) and len(set(spanning)) > 1:
        joined = [
            f"{group} {name}".strip() if name and not vocabulary.says_time(name) else name
            for group, name in zip(spanning, names, strict=True)
        ]
        names = joined if len(_repeated(joined)) < len(_repeated(names)) else names
    twice = _repeated(names)
    names = [
        f"{name} [{unit}]" if unit and canonical(name) in twice else name
        for name, unit in zip(names, units, strict=True)
    ]
    return names, units


def _repeated(names: list[str]) -> set[str]:
    return {name for name, count in Counter(map(canonical, names)).items() if name and count > 1}


def _has_data(row: list[str]) -> bool:
    if any(map(stamps.kind, row[:8])):
        return True
    if vocabulary.SUMMARY.fullmatch(row[0].strip(".:")):
        return False
    found = any(is_number(text) or text.lower() in ("true", "false") for text in row)
    return found and not any(vocabulary.says_time(text) for text in row[:2] if text[:1].isalpha())


def _merit(head: Rows, index: int, used: set[int], time: int | None) -> tuple[int, ...]:
    """How much a row looks like the names of the columns in use."""

    def covers(row: list[str]) -> bool:
        paired = (
            all(row[::2]) and not any(row[1::2]) and len(row) > 2
        )  # a name over each time and its value
        return sum(bool(cell(row, place)) for place in used) > len(used) / 2 - (
            paired or not row[0]
        )

    row = head[index]
    timed = [place for place, text in enumerate(row) if vocabulary.says_time(text)]
    over = head[index - 1] if index else [""]
    titled = any(cell(over, at) and not vocabulary.says_time(cell(over, at)) for at in timed[:1])
    under_names = any(over) and covers(over) and not (titled and len(used) < 4)
    names = {cell(row, place) for place in used} - {""}
    return (
        covers(row) and not (row[0].endswith(":") and is_number(cell(row, 1))),  # not "Rows: 2"
        not (under_names and _is_units(row)),
        len(timed) == 1 or 0 in timed if time is None else time in timed,
        sum(not is_number(name) for name in names),
    )


def _is_units(row: list[str]) -> bool:
    if vocabulary.says(row[0], vocabulary.UNIT):
        return True
    cells = [text for text in row if text.strip("-") and not vocabulary.says_time(text)]
    known = [text for text in cells if _is_unit(text) or re.fullmatch(r"[(\[].*[)\]]", text)]
    return len(known) >= len(cells) / 2 > 0


def _is_unit(text: str) -> bool:
    return bool(vocabulary.MEASURE.fullmatch(text) or re.fullmatch(r"\S{0,4}[/°%]\S{0,4}", text))


def _bare(unit: str) -> str:
    return re.sub(r"^\[(.*)\]$|^\((.*)\)$", r"\1\2", unit).strip("- ")[:MAX_UNIT]
