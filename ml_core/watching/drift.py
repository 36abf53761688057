"""Whether a machine's recent data has moved from the healthy data that its model learned from.

Only a change that is large and lasts counts. A test of significance would find one in any machine
that has sent enough data.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml_core.decision import THRESHOLD
from ml_core.sensors import statistics
from ml_core.watching.sketches import Sketch

MIN_RECENT = 12
LASTING = 0.75  # the share of recent data that must show a change
USUAL = (0.1, 0.5, 0.9)  # quantiles: the healthy range, and its middle
NEAR, RISE = 0.8 * THRESHOLD, 0.2 * THRESHOLD
EVEN = 1.0  # slight changes: within this of each other, levels have moved as one


def between(learned: Sequence[Sketch], recent: Sequence[Sketch]) -> dict[str, Any] | None:
    """None if there is too little to tell. The levels that moved come first, furthest first."""
    if not learned or len(recent) < MIN_RECENT:
        return None
    return {"count": len(recent), "scores": _scores(learned, recent), **_levels(learned, recent)}


def _scores(learned: Sequence[Sketch], recent: Sequence[Sketch]) -> dict[str, Any]:
    """A model scores what it learned from a little low, so a rise counts only near the limit."""
    then, now = ([sketch.score for sketch in side] for side in (learned, recent))
    return {
        "then": float(np.median(then)),
        "now": float(np.median(now)),
        "flagged": float(np.mean([sketch.flagged for sketch in recent])),
        "moved": bool(np.quantile(now, 1 - LASTING) > max(NEAR, np.median(then) + RISE)),
    }


def _levels(learned: Sequence[Sketch], recent: Sequence[Sketch]) -> dict[str, Any]:
    before, after = (
        np.array([s.levels.values - s.levels.expected for s in side]) for side in (learned, recent)
    )
    low, usual, high = statistics.quantiles(before, USUAL)
    least, middle, most = statistics.quantiles(after, [1 - LASTING, 0.5, LASTING])
    slight = statistics.mean(np.array([sketch.levels.slight for sketch in [*learned, *recent]]))
    room = np.fmax(slight, high - low)
    enough = (~np.isnan(after)).sum(axis=0) >= MIN_RECENT
    moved = enough & ((least > usual + room) | (most < usual - room))
    now = statistics.quantiles(np.array([sketch.levels.values for sketch in recent]), [0.5])[0]
    change = middle - usual
    names, units, *_numbers = recent[0].levels
    known = np.flatnonzero(np.isfinite(change) & (room > 0))
    rows = [
        {
            "name": names[at],
            "unit": units[at],
            "then": float(now[at] - change[at]),  # in the conditions of now
            "now": float(now[at]),
            "change": float(change[at]),
            "room": float(room[at]),
            "moved": bool(moved[at]),
        }
        for at in sorted(known, key=lambda at: moved[at] and -abs(change[at]) / room[at])
    ]
    even = moved.any() and np.ptp(change[known] / slight[known]) < EVEN
    return {"levels": rows, "even": bool(even)}
