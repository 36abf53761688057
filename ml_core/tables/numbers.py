"""Cells as numbers, whatever their decimal mark. A word is missing, and never zero."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.language import gettext as _
from ml_core.tables import vocabulary
from ml_core.tables.blocks import BadRow, as_bytes, distinct, from_bytes, matching, shown

OVERFLOW = 1e30  # instruments write 9.9e37 or 3.4e38 where they have no reading
SAMPLE, VOTERS = 200, 15  # the cells of a column looked at first, and those that settle its mark
OTHER = {".": ",", ",": "."}
GROUPING = " '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"


def _spelling(mark: str) -> str:
    lakhs = r"(?:,\d\d)*" if mark == "." else ""
    grouped = rf"[1-9]\d{{0,2}}{lakhs}(?:[{OTHER[mark]}{GROUPING}]\d{{3}})+"
    return rf"[-+]?(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"


SPELLED = {mark: re.compile(_spelling(mark), re.ASCII) for mark in OTHER}
EITHER_WAY = r"^\s*[-+(\x{2212}]?[1-9]\d{0,2}[%s]\d{3}(?:$|[^\d.,eE])"
NEGATIVE = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")  # as ledgers write it
LAST_DIGIT = re.compile(r"\d(?=\s?[^\d\s.,])")  # before what may be a unit
NO_UNITS = frozenset("dtulcfknjsa")  # "3d" or "12a" is a name
LONGEST = 64
PLAIN = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,30})?")  # nearly every cell, and quick to read


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").strip()
    negative = text.endswith(("-", ")")) and NEGATIVE.fullmatch(text)
    return f"-{negative[1] or negative[2]}" if negative else text


def _split(text: str) -> tuple[str, str, list[str]]:
    """The figures, the unit after them, and the decimal marks that they could be written with."""
    if len(text) > LONGEST or text[:1].isalpha():
        return text, "", []
    figures, unit = _tidy(text), ""
    for at in chain([None], (found.end() for found in LAST_DIGIT.finditer(figures))):
        if at is None or vocabulary.MEASURE.fullmatch(unit := figures[at:].strip()):
            marks = [mark for mark in OTHER if SPELLED[mark].fullmatch(figures[:at])]
            if marks and unit not in NO_UNITS:
                return figures[:at], unit, marks
    return text, "", []


def is_number(text: str) -> bool:
    return bool(PLAIN.fullmatch(text) or (any(map(str.isdigit, text)) and _split(text)[2]))


def number(text: str, mark: str = ".") -> float:
    """NaN for what is no number. `mark` decides only what could be read either way."""
    return float(text) if mark == "." and PLAIN.fullmatch(text) else _measure(text, mark)[0]


def numbers_in(cells: Iterable[str]) -> list[float]:
    return [value for value in map(number, cells) if not math.isnan(value)]


def _measure(text: str, mark: str) -> tuple[float, str]:
    figures, unit, marks = _split(text)
    if not marks:
        return np.nan, ""
    mark = mark if mark in marks else marks[0]
    value = float(re.sub(rf"[^-+\deE{mark}]", "", figures).replace(",", "."))
    return min(max(value, -OVERFLOW), OVERFLOW), unit


def shown_mark(columns: Iterable[pa.Array]) -> str | None:
    """The decimal mark of most of those cells that can be read only one way."""
    votes: Counter[str] = Counter()
    for cells in columns:
        if pa.types.is_string(cells.type) and re.search(rb"[.,]", as_bytes(cells)[1]):
            mark = _vote(cells[:SAMPLE]) or _vote(cells)
            votes.update(mark or "")
    return max(votes, key=votes.__getitem__, default=None)


def _vote(cells: pa.Array) -> str | None:
    """A workbook's true numbers end in e0, and say nothing of how its texts were typed."""
    votes: Counter[str] = Counter()
    clear = matching(cells, r"\d[.,]\d") & ~matching(cells, EITHER_WAY % ".," + "|e0$")
    for text in cells.filter(clear)[:VOTERS].to_pylist():
        if len(marks := _split(text)[2]) == 1:
            votes[marks[0]] += 1
    return max(votes, key=votes.__getitem__, default=None)


@dataclass
class Parsed:
    values: np.ndarray  # (cell,) NaN where there is no number
    switches: np.ndarray | None = None  # (cell,) 1 or 0 for words such as ON, otherwise NaN
    words: list[str] = field(default_factory=list)  # all other texts but blanks
    units: np.ndarray | None = None  # (cell,) what follows the number, as in "45 °C"
    plain: bool = True  # nothing but bare numbers, blanks and `words`


@dataclass
class Numbers:
    """Reads one column, block after block."""

    file_mark: Callable[[], str | None] = lambda: None  # asked only if the column does not tell
    mark: str | None = None
    habit: str | None = None  # the mark that the separator and the dates suggest
    _assumed: bool = False  # nothing but 1.234 and the like has been seen

    def read(self, cells: pa.Array) -> Parsed:
        if pa.types.is_string(cells.type):
            parsed = self._read_text(cells)
        else:
            floats = cells.cast(pa.float64(), safe=False)
            parsed = Parsed(floats.to_numpy(zero_copy_only=False, writable=True))
        parsed.values[np.abs(parsed.values) >= OVERFLOW] = np.nan
        return parsed

    def _read_text(self, cells: pa.Array) -> Parsed:
        """Plain numbers are converted in bulk, and each different other text once."""
        starts, data = as_bytes(cells)
        if not data:
            return Parsed(np.full(len(cells), np.nan))
        if b" " in data:
            starts, data = as_bytes(cells := pc.ascii_trim_whitespace(cells))
        mark = self._mark(cells, data)
        last = np.frombuffer(data or b" ", np.uint8)[starts[1:] - 1]
        filled = starts[1:] > starts[:-1]
        plain = filled & (last >= ord("0")) & (last <= ord("9"))
        values, quick = None, OTHER[mark].encode() not in data
        if quick:
            with suppress(pa.ArrowInvalid):
                values = from_bytes(starts, data.replace(b",", b"."), plain).cast(pa.float64())
        if values is None:
            plain = matching(cells, f"^{SPELLED[mark].pattern}$")
            values, quick = _ungrouped(from_bytes(starts, data, plain), mark), False
        parsed = Parsed(values.to_numpy(zero_copy_only=False, writable=True), plain=quick)
        if len(rest := np.flatnonzero(filled & ~plain)):
            _read_rest(cells.take(rest), rest, mark, parsed)
        return parsed

    def _mark(self, cells: pa.Array, data: bytes) -> str:
        if self._assumed and b"," in data and shown_mark([cells]) == ",":
            raise _doubt(cells, matching(cells, ","))
        self.mark = self.mark or shown_mark([cells])
        if self.mark or not re.search(rb"[.,]", data):
            return self.mark or "."
        commas = matching(cells, EITHER_WAY % ",")
        points = matching(cells, EITHER_WAY % ".")
        if not (commas.any() or points.any()):
            return "."
        self.mark = self.file_mark()
        if self.mark is None:
            if self.habit == ",":
                doubtful = points
            else:  # a point is a decimal point, unless the column seems to run from 987 to 1.023
                hundreds = not self.habit and matching(cells, r"^-?[1-9]\d\d$").any()
                doubtful = commas | (hundreds & matching(cells, r"^-?[1-9]\.\d{3}$"))
            if doubtful.any():
                raise _doubt(cells, doubtful)
            self.mark = self.habit or "."
            self._assumed = self.mark == "."
        return self.mark


def _ungrouped(cells: pa.Array, mark: str) -> pa.Array:
    data = as_bytes(cells)[1]
    for sign in OTHER[mark] + GROUPING:
        if sign.encode() in data:
            cells = pc.replace_substring(cells, sign, "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _doubt(cells: pa.Array, doubtful: np.ndarray) -> BadRow:
    cause = _(
        "%s could have a decimal mark or a thousands separator;"
        " save it as xlsx, or with commas between cells and no thousands separator"
    )
    return BadRow(doubtful.argmax(), cause % shown(cells[doubtful.argmax()]))


def _read_rest(cells: pa.Array, rows: np.ndarray, mark: str, parsed: Parsed) -> None:
    texts, which = distinct(cells)
    numbers, units = zip(*(_measure(text, mark) for text in texts), strict=True)
    values = np.array(numbers)
    switches = np.array([vocabulary.SWITCH.get(text.lower(), np.nan) for text in texts])
    parsed.values[rows] = values[which]
    if not np.isnan(switches).all():
        parsed.switches = np.full(len(parsed.values), np.nan)
        parsed.switches[rows] = switches[which]
    if any(units):
        parsed.units = np.full(len(parsed.values), "", object)
        parsed.units[rows] = np.array(units, object)[which]
        scaled = np.isin(units, ("K", "M", "G"))[which]
        if scaled.any() and (np.abs(parsed.values[parsed.units == ""]) > 0).any():
            cause = _("%s may be short for a larger number; export the numbers unformatted")
            raise BadRow(rows[scaled.argmax()], cause % shown(cells[scaled.argmax()]))
    unread = np.flatnonzero(np.isnan(values) & np.isnan(switches))
    parsed.words = [texts[place] for place in unread if texts[place]]
    parsed.plain &= len(unread) == len(texts)
