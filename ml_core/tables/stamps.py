"""Dates and times as they are written, taken apart in bulk.

With every digit replaced by 0, a column has only a few shapes. A pattern finds the fields in each
shape once, and numpy gathers their digits. No general parser will do: they guess the date order.
"""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.tables.blocks import as_bytes, from_bytes

LONGEST = 64
ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
MONTHS = {
    start: month
    for month, starts in enumerate(
        (
            "jan jän ene gen",
            "feb fév fev",
            "mar mär mrz mrt maa",
            "apr avr abr",
            "may mai mag mei",
            "jun juin giu",
            "jul juil lug",
            "aug aoû ago",
            "sep set",
            "oct okt ott out",
            "nov",
            "dec dez déc dic",
        ),
        1,
    )
    for start in starts.split()
}

_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_YEAR = r"(?P<year>0000|00)"
_DATES = (
    r"(?P<year>0000)[-/.年년] ?(?P<month>00?)[-/.月월] ?(?P<day>00?)[.日일]?",
    rf"(?P<first>00?)(?P<between>[-/.]) ?(?P<other>00?)(?P=between) ?{_YEAR}",
    rf"(?P<day>00?)(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    rf"{_NAME}[-/ ](?P<day>00?)(?:st|nd|rd|th)?[-/, ]+{_YEAR}",
    rf"(?P<year>0000)[-/ ]{_NAME}[-/ ](?P<day>00?)",
)
_HALF = r"[ap]\.? ?m\.?|오전|오후|上午|下午|午前|午後"
_FRACTION = r"(?:[.,:](?P<fraction>0{1,12}))?"
_CLOCK = (
    rf"(?:(?P<early>{_HALF})\s*)?(?P<hour>00?)"
    rf"(?:[-:.h](?P<minute>00?)(?:[-:.](?P<second>00?){_FRACTION})?|(?=\s*(?:{_HALF})))"
    rf"(?:\s*(?P<half>{_HALF})|\s*uhr)?"
)
_ZONE = (
    r"\s*(?:(?P<zone>[a-z]{1,4})|(?:utc|gmt)?(?P<sign>[-+])(?P<ahead>00?)(?::?(?P<ahead_m>00))?"
    r"(?: ?[a-z]{3,4}| ?\[.*\]| ?\(.*\))?)?"
)
_PATTERNS = [
    re.compile(rf"\s*{pattern}\s*", re.IGNORECASE)
    for pattern in (
        *(rf"(?:[^\W\d]{{2,10}}\.?,? )??{date}(?:[-T_:,\s]+{_CLOCK}{_ZONE})?" for date in _DATES),
        r"(?P<year>0000)(?P<month>00)(?P<day>00)(?:[-T_ ]?(?P<hour>00):?(?P<minute>00)"
        rf"(?::?(?P<second>00){_FRACTION})?{_ZONE})?",
        rf"[a-z]{{3}} {_NAME} +(?P<day>00?) {_CLOCK}{_ZONE} (?P<year>0000)",
        *(rf"(?=00?:){_CLOCK},? +{date}" for date in _DATES[:2]),
    )
]
_FIGURES = re.compile(r"[-+]?\d*[.,]?\d*")
_CLOCK_ALONE = re.compile(rf"(?=.*:){_CLOCK}{_ZONE}", re.IGNORECASE)
_DIGITS = ("year", "month", "day", "first", "other", "hour", "minute", "second", "ahead", "ahead_m")


@lru_cache(maxsize=4096)
def _match(shape: str) -> re.Match[str] | None:
    for pattern in _PATTERNS:
        if (found := pattern.fullmatch(shape)) and _month(found) is not None:
            return found
    return None


def _month(found: re.Match[str]) -> int | None:
    name = (found.groupdict().get("name") or "").lower()
    return MONTHS.get(name[:4], MONTHS.get(name[:3])) if name else 0


def kind(text: str) -> str:
    """`moment`, `date` or `clock`; empty for anything else, plain numbers included."""
    return _kind(text.encode(errors="replace").translate(ZEROS)) if len(text) <= LONGEST else ""


@lru_cache(maxsize=4096)
def _kind(zeroed: bytes) -> str:
    if _FIGURES.fullmatch(shape := zeroed.decode()):
        return ""
    if found := _match(shape):
        return "moment" if found["hour"] else "date"
    return "clock" if _CLOCK_ALONE.fullmatch(shape) else ""


class Stamps:
    """The fields of each cell, as (cell,) integers that are 0 where it has none."""

    def __init__(self, cells: pa.Array) -> None:
        self.fields = {name: np.zeros(len(cells), np.int64) for name in (*_DIGITS, "micro")}
        starts, data = as_bytes(cells)
        digits = np.frombuffer(data, np.uint8) - np.uint8(ord("0"))
        shapes = pc.dictionary_encode(from_bytes(starts, data.translate(ZEROS)))
        self._shape = shapes.indices.to_numpy()
        self._found = [
            _match(shape) if len(shape) <= LONGEST else None
            for shape in shapes.dictionary.to_pylist()
        ]
        order = np.argsort(self._shape, kind="stable")
        groups = np.split(order, np.cumsum(np.bincount(self._shape))[:-1])
        for found, rows in zip(self._found, groups, strict=False):
            if found:
                self._gather(found, digits, starts[rows], rows if len(groups) > 1 else slice(None))

    def _gather(
        self, found: re.Match[str], digits: np.ndarray, starts: np.ndarray, rows: np.ndarray | slice
    ) -> None:
        for name, text in found.groupdict().items():
            if text and (name in _DIGITS or name == "fraction"):
                at = len(found.string[: found.start(name)].encode())
                value = np.zeros(len(starts), np.int64)
                for place in range(at, at + min(len(text), 6)):
                    value = value * 10 + digits[place:].take(starts)
                if name == "fraction":
                    name, value = "micro", value * 10 ** max(6 - len(text), 0)
                elif name == "year" and len(text) == 2:
                    value += np.where(value < 70, 2000, 1900)
                self.fields[name][rows] = value
        if month := _month(found):
            self.fields["month"][rows] = month

    def __getitem__(self, name: str) -> np.ndarray:
        return self.fields[name]

    def texts(self, group: str) -> set[str]:
        return {found.groupdict().get(group) or "" for found in self._found if found} - {""}

    def has(self, group: str, pattern: str = ".") -> np.ndarray:
        """(cell,) whether it has this part of a pattern, and the part starts like this."""
        parts = [(found and found.groupdict().get(group)) or "" for found in self._found]
        fits = [bool(part and re.match(pattern, part, re.IGNORECASE)) for part in parts]
        return np.array(fits, bool)[self._shape] if any(fits) else np.zeros(len(self._shape), bool)
