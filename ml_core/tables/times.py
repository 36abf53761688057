"""A column of times as microseconds since 1970, on the clock that wrote them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.language import gettext as _
from ml_core.tables import FIRST_YEAR, LAST_YEAR
from ml_core.tables.blocks import BadRow, as_text, renumbered, shown
from ml_core.tables.numbers import Numbers
from ml_core.tables.stamps import Stamps
from ml_core.tables.table import US

NO_TIME = np.iinfo(np.int64).min
HOUR_US, DAY_US = 3600 * US, 86_400 * US
END_US = int(np.datetime64(str(LAST_YEAR + 1), "us").astype(np.int64))
EPOCH_S = (3.2e8, END_US / US)  # from 1980, so that no unit's range meets another's
OTHER_EPOCH_S = 3.2e9  # 2071, or 2005 as LabVIEW counts
SERIAL_1970 = 25_569  # spreadsheets count days from the end of 1899
SERIALS = (SERIAL_1970 + EPOCH_S[0] / 86_400, SERIAL_1970 + END_US / DAY_US)
AFTERNOON = "p|오후|下午|午後"
HOURS_AHEAD = {  # only abbreviations with one meaning
    **{"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1},
    **{"MESZ": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "EST": -5},
    **{"EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}


def is_epoch(values: np.ndarray, per_second: float) -> np.ndarray:
    return (values >= EPOCH_S[0] * per_second) & (values < EPOCH_S[1] * per_second)


def runs(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    """Each time and how often it follows itself, as it does with one row per tag."""
    encoded = pc.run_end_encode(cells)
    return encoded.values, np.diff(encoded.run_ends.to_numpy(), prepend=0)


def shown_order(stamps: Stamps) -> str | None:
    """The date order that the first date with a day past 12 shows."""
    first, other = stamps["first"], stamps["other"]
    telling = (first > 12) != (other > 12)
    return ("dmy" if first[telling.argmax()] > 12 else "mdy") if telling.any() else None


@dataclass
class Times:
    """Reads one column, block after block."""

    zone: ZoneInfo
    order: str | None = None
    file_order: Callable[[], str | None] = lambda: None  # asked only if a block does not tell
    serials: bool = True  # whether 45000.5 may be a spreadsheet's date
    _has_24_hours: bool = False

    def read(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """(cell,) the time or NO_TIME, and (cell,) whether it is in UTC already."""
        if pa.types.is_timestamp(cells.type):
            micros = cells.cast(pa.timestamp("us", cells.type.tz), safe=False).cast(pa.int64())
            times_us = micros.fill_null(NO_TIME).to_numpy()
            in_utc = np.full(len(cells), cells.type.tz is not None)
        else:
            times_us, in_utc = self._read_text(as_text(cells))
        _refuse(
            (times_us != NO_TIME) & ((times_us < -DAY_US) | (times_us >= END_US)),
            cells,
            _("%(value)s is not between the years %(first)d and %(last)d; correct or remove it"),
            first=FIRST_YEAR,
            last=LAST_YEAR,
        )
        return times_us, in_utc

    def _read_text(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        different, lengths = runs(cells)
        with renumbered(lengths.cumsum() - lengths):
            times_us, in_utc = self._from_stamps(different)
        if len(rest := np.flatnonzero(times_us == NO_TIME)):
            with renumbered((lengths.cumsum() - lengths)[rest]):
                times_us[rest], in_utc[rest] = self._from_numbers(different.take(rest))
        return times_us.repeat(lengths), in_utc.repeat(lengths)

    def _from_numbers(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        values = Numbers(mark=".").read(cells).values
        _refuse(
            (values >= OTHER_EPOCH_S) & (values < EPOCH_S[1]),
            cells,
            _("%(value)s seems to count from 1900 or 1904; export the times as dates"),
        )
        times_us = np.full(len(cells), NO_TIME)
        for per_second in (1, 1e3, 1e6, 1e9):
            rows = is_epoch(values, per_second)
            times_us[rows] = np.round(values[rows] * (US / per_second))
        in_utc = times_us != NO_TIME
        if self.serials and (rows := (values >= SERIALS[0]) & (values < SERIALS[1])).any():
            days = values[rows] - SERIAL_1970
            seconds = days * 86_400
            # Days are written to a few decimals, which miss the second that was meant.
            coarse = np.allclose(days, days.round(5), rtol=0, atol=1e-9)
            whole = coarse or np.allclose(seconds, seconds.round(), rtol=0, atol=0.05)
            times_us[rows] = np.round(seconds.round(0 if whole else 3) * US)
        return times_us, in_utc

    def _from_stamps(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        stamps = Stamps(cells)
        year, (month, day) = stamps["year"], self._month_and_day(stamps, cells)
        hour, minute, second = stamps["hour"], stamps["minute"], stamps["second"]
        months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (day - 1)
        valid = (year > 0) & (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
        valid &= (minute < 60) & (second <= 60) & (hour * 3600 + minute * 60 + second <= 86_400)
        valid &= (stamps["ahead"] <= 14) & (stamps["ahead_m"] < 60)
        if (halved := stamps.has("half") | stamps.has("early")).any():
            late = stamps.has("half", AFTERNOON) | stamps.has("early", AFTERNOON)
            hour = np.where(halved & (hour <= 12), hour % 12 + 12 * late, hour)
        clock_us = (hour * 3600 + minute * 60 + second) * US + stamps["micro"]
        times_us = days.astype(np.int64) * DAY_US + clock_us
        self._has_24_hours |= bool((valid & (halved | (hour == 0) | (hour > 12))).any())
        if not self._has_24_hours:
            _check_for_12_hours(times_us, hour * valid, cells)
        ahead_s, in_utc = self._ahead_s(stamps, cells)
        return np.where(valid, times_us - ahead_s * US, NO_TIME), in_utc

    def _month_and_day(self, stamps: Stamps, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        first, other = stamps["first"], stamps["other"]
        if not first.any():
            return stamps["month"], stamps["day"]
        _check_for_year_first(stamps, cells)
        if self.order is None and (first != other).any():
            dotted = "dmy" if stamps.texts("between") == {"."} else None  # as all who use dots do
            self.order = shown_order(stamps) or self.file_order() or dotted
            _refuse(
                (first != other) & (first <= 12) & (self.order is None),
                cells,
                _("%(value)s could be day first or month first; choose a date order"),
            )
        month, day = (first, other) if self.order == "mdy" else (other, first)
        _refuse(
            (month > 12) & (day <= 12),
            cells,
            _("%(value)s does not fit the date order %(order)s; check the order and the dates"),
            order=self.order,
        )
        return stamps["month"] + month, stamps["day"] + day

    def _ahead_s(self, stamps: Stamps, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        ahead_s = stamps["ahead"] * 3600 + stamps["ahead_m"] * 60
        ahead_s[stamps.has("sign", "-")] *= -1
        for name in stamps.texts("zone"):
            rows = stamps.has("zone", re.escape(name) + "$")
            known = _offsets_s(self.zone, int(stamps["year"][rows][0]) or 1)
            _refuse(
                rows & (name.upper() not in known),
                cells,
                _("%(value)s does not say which time zone it is in; choose that time zone"),
            )
            ahead_s[rows] = known[name.upper()]
        return ahead_s, stamps.has("sign") | stamps.has("zone")


def _offsets_s(zone: ZoneInfo, year: int) -> dict[str, float]:
    """What abbreviations stand for. The chosen zone decides those such as CST."""
    seasons = [datetime(year, month, 1, tzinfo=zone) for month in (1, 7)]
    own = {str(day.tzname()): (day.utcoffset() or timedelta()).total_seconds() for day in seasons}
    return own | {name: hours * 3600 for name, hours in HOURS_AHEAD.items()}


def _check_for_12_hours(times_us: np.ndarray, hour: np.ndarray, cells: pa.Array) -> None:
    """On such a clock, 1:00 follows 12:50 within one date, against the run of the other rows."""
    if len(hour) < 3:
        return
    steps = np.diff(times_us)
    way = 1 if (steps > 0).sum() >= (steps < 0).sum() else -1
    noon = (hour[:-1] if way > 0 else hour[1:]) == 12
    back = steps * way < 0
    turned = noon & back & (np.abs(steps) > 8 * HOUR_US) & (np.diff(times_us // DAY_US) == 0)
    if back.mean() <= 1 / 3:
        _refuse(
            np.append(False, turned),
            cells,
            _("%(value)s is on a 12-hour clock with no AM or PM; export it with 24-hour times"),
        )


def _check_for_year_first(stamps: Stamps, cells: pa.Array) -> None:
    """24/01/30 and then 24/01/31 are a day apart, and not a year."""
    same_day = (np.diff(stamps["first"]) == 0) & (np.diff(stamps["other"]) == 0)
    _refuse(
        np.append(False, same_day & (np.abs(np.diff(stamps["year"])) == 1))
        & stamps.has("year", "00$")
        & stamps.has("first"),
        cells,
        _("%(value)s seems to start with its year; export the dates with four-digit years"),
    )


def _refuse(rows: np.ndarray, cells: pa.Array, cause: str, **details: object) -> None:
    if rows.any():
        row = rows.argmax()
        raise BadRow(row, cause % {"value": shown(as_text(cells[row : row + 1])[0]), **details})
