"""Readings posted as JSON rows, read by the rules for files."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.tables import MAX_CHANNELS, channels, zones
from ml_core.tables.blocks import BadRow, shown, too_wide
from ml_core.tables.channels import Channel
from ml_core.tables.header import split_unit
from ml_core.tables.numbers import OVERFLOW, Numbers
from ml_core.tables.table import Table, merge
from ml_core.tables.times import NO_TIME, Times

MAX_CELLS = 2**24  # rows times channels
PLAIN = {float, int, bool, type(None)}


def from_records(rows: Sequence[Mapping[str, Any]], timezone: str = "UTC") -> Table:
    """Rows of {time, CHANNEL: value}, as a table in the order given. Times may be repeated."""
    zone = zones.zone_named(timezone)
    if not rows:
        return merge([])
    try:
        keys = _keys(rows)
        given = _cells(rows, keys.pop("time", []))
        times_us, in_utc = Times(zone, serials=False).read(_texts(given))
        if (lost := times_us == NO_TIME).any():
            cause = (
                _("it has no time; give one like 2026-01-31T13:45:00Z")
                if given[lost.argmax()] is None
                else _("%(value)s is not a time; give one like 2026-01-31T13:45:00Z")
            )
            raise BadRow(lost.argmax(), cause % {"value": shown(given[lost.argmax()])})
        times_us = zones.resolve(zones.candidates(times_us, in_utc, zone), None, zone)
        found = [_channel(spellings) for spellings in keys.values()]
        channels.check(found)
        values = np.empty((len(rows), len(found)))
        for place, (channel, spellings) in enumerate(zip(found, keys.values(), strict=True)):
            values[:, place] = _values(_cells(rows, spellings), channel)
    except BadRow as bad:
        raise Refusal(_("row %d") % (bad.row + 1) + f": {bad}") from None
    values[np.abs(values) >= OVERFLOW] = np.nan
    kept = [channel for channel in found if not channel.is_text]
    if len(kept) < len(found):
        values = values[:, [not channel.is_text for channel in found]]
    units = {channel.name: channel.unit for channel in kept if channel.unit}
    return Table(times_us, tuple(channel.name for channel in kept), values, units)


def _keys(rows: Sequence[Mapping[str, Any]]) -> dict[str, list[str]]:
    """The spellings of each name."""
    seen: dict[str, Any] = {}
    for index, row in enumerate(rows):
        if not isinstance(row, dict | Mapping):
            raise BadRow(index, _("it must be an object with a time and readings"))
        seen.update(row)
        if len(seen) > MAX_CHANNELS + 1:
            raise too_wide()
    if len(seen) * len(rows) > MAX_CELLS:
        raise Refusal(_("there are too many rows and channels at once; send fewer rows"))
    keys: dict[str, list[str]] = {}
    for key in seen:
        if not key.strip():
            raise Refusal(_("a channel has no name; give it one"))
        keys.setdefault(canonical(split_unit(key)[0]), []).append(key)
    return keys


def _channel(spellings: list[str]) -> Channel:
    channel = Channel(*split_unit(spellings[0]))
    for spelling in spellings[1:]:
        channel.measure_in(split_unit(spelling)[1])
    return channel


def _cells(rows: Sequence[Mapping[str, Any]], spellings: list[str]) -> list[Any]:
    if len(spellings) == 1:
        return [row.get(spellings[0]) for row in rows]
    found = [[row[key] for key in spellings if key in row] or [None] for row in rows]
    for index, cells in enumerate(found):
        if len(cells) > 1:
            raise BadRow(index, _("it gives %s twice; send it once") % shown(spellings[0]))
    return [cells[0] for cells in found]


def _texts(cells: list[Any]) -> pa.Array:
    for index, cell in enumerate(cells):
        if isinstance(cell, list | dict):
            raise BadRow(index, _("%s is not a single value; send a number") % shown(cell))
    return pa.array([_text(cell) for cell in cells], pa.string())


def _text(cell: Any) -> bytes:
    if isinstance(cell, float) and math.isfinite(cell):
        return b"%.17e" % cell
    return b"" if cell is None else str(cell).encode(errors="replace")


def _values(cells: list[Any], channel: Channel) -> np.ndarray:
    if set(map(type, cells)) <= PLAIN:
        with suppress(OverflowError):
            return np.array(cells, np.float64)
    return channel.read(Numbers().read(_texts(cells)))
