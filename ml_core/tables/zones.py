"""From a plant's clock to UTC, through the hours that clock changes skip and repeat."""

from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.tables.blocks import BadRow, shown
from ml_core.tables.table import US


def zone_named(name: str) -> ZoneInfo:
    try:
        zone = ZoneInfo(name)
        if name != "UTC":
            pc.assume_timezone(pa.scalar(0, pa.timestamp("us")), name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Refusal(
            _("%(zone)s is not a time zone; choose one such as Europe/Berlin or UTC")
            % {"zone": shown(name)}
        ) from None
    return zone


def candidates(times_us: np.ndarray, in_utc: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """(2, row): the earliest and the latest that each time can be. Mostly they are the same."""
    both = np.stack([times_us, times_us])
    if zone.key != "UTC" and not in_utc.all():
        starts = np.flatnonzero(np.diff(times_us, prepend=times_us[0] - 1))
        local = pa.array(times_us[starts], pa.timestamp("us"))
        for side, which in enumerate(("earliest", "latest")):
            utc = pc.assume_timezone(local, zone.key, ambiguous=which, nonexistent=which)
            spread = utc.cast(pa.int64()).to_numpy().repeat(np.diff(starts, append=len(times_us)))
            both[side] = np.where(in_utc, times_us, spread)
    if (skipped := both[1] - both[0] == 1).any():  # the instants on either side of the change
        raise BadRow(
            skipped.argmax(),
            _(
                "%(time)s never happened in %(zone)s, as the clocks went forward; if the logger"
                " keeps no summer time, choose a fixed time zone such as UTC or Etc/GMT-1"
            )
            % {"time": _written(times_us[skipped.argmax()]), "zone": zone.key},
        )
    return both


def resolve(
    both: np.ndarray, tags: np.ndarray | None, zone: ZoneInfo, before_us: int | None = None
) -> np.ndarray:
    """(row,) times in UTC, where the order of the rows tells the two passes of an hour apart.

    `before_us` is the time of the row before these. No row follows a doubtful last one.
    """
    early, late = both
    doubtful = early != late
    if not doubtful.any():
        return early
    times_us = early.copy()
    edges = np.flatnonzero(np.diff(doubtful, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2):
        rows = slice(start, end)
        second = _second_pass(
            early[rows],
            int(late[start] - early[start]),
            np.zeros(end - start, int) if tags is None else tags[rows],
            int(times_us[start - 1]) if start else before_us,
            int(early[end]) if end < len(early) else None,
        )
        if second is None:
            local = pc.local_timestamp(pa.scalar(int(early[start]), pa.timestamp("us", zone.key)))
            raise BadRow(
                start,
                _(
                    "%(time)s happened twice in %(zone)s, as the clocks went back, and the order of"
                    " the rows does not say which is meant; give the times in UTC or with offsets"
                )
                % {"time": _written(local.value), "zone": zone.key},
            )
        times_us[rows] = np.where(second, late[rows], early[rows])
    return times_us


def _second_pass(
    early: np.ndarray, shift_us: int, tags: np.ndarray, before: int | None, after: int | None
) -> np.ndarray | None:
    """(row,) which rows of one doubtful stretch came after the change; None if it is not sure."""
    steps = np.diff(early)
    if before is not None and after is not None and (before < early[0]) != (after < early[0]):
        forward = before < after
    elif len(moves := steps[steps != 0]) > 2:
        forward = bool(np.median(moves) > 0)
    elif before is not None or after is not None:
        forward = before < early[0] if before is not None else bool(after > early[0])
    else:
        return None
    if not forward:
        mirrored = [None if time is None else -time for time in (before, after)]
        first = _second_pass(-early - shift_us, shift_us, tags, *mirrored)
        return None if first is None else ~first
    turns = np.flatnonzero(steps <= -shift_us / 4)  # smaller steps back are rows out of order
    if len(turns):
        return np.arange(len(early)) > turns[0] if len(turns) == 1 else None
    _tags, firsts, counts = np.unique(tags, return_index=True, return_counts=True)
    if not steps.any() and (counts == 2).all():  # hourly readings
        return ~np.isin(np.arange(len(early)), firsts)
    # One pass only: sure enough where the readings begin or end in it.
    since = np.inf if before is None or before >= early[0] else early[0] - before
    until = np.inf if after is None or after <= early[-1] else after - early[-1] - shift_us
    near, far = sorted([since, until])
    repeats = len(np.unique(np.stack([early, tags]), axis=1).T) < len(early)
    sure = near <= shift_us and far > max(shift_us, 4 * near) and not repeats
    return np.full(len(early), until < since) if sure else None


def _written(time_us: int) -> str:
    return str(np.datetime64(int(time_us) // US, "s")).replace("T", " ")
