"""The strips of a machine's timeline: what it was doing, its score, and its channels."""

from collections.abc import Sequence

import numpy as np

from explain.figures import parts
from explain.figures.parts import Clock, Strip
from ml_core.decision import THRESHOLD
from ml_core.examples import Span
from ml_core.language import gettext as _
from ml_core.results import AT_REST, OFF

JOIN = 2.5  # times the usual spacing: verdicts further apart leave a gap in the states


def states(times_s: np.ndarray, names: Sequence[str], clock: Clock) -> Strip:
    """Each verdict's state, over the time since the verdict before it."""
    spacing_s = float(np.median(np.diff(times_s))) if len(times_s) > 1 else 10.0
    runs: list[tuple[str, float, float]] = []
    for time_s, name in zip(times_s.tolist(), names, strict=True):
        follows = bool(runs) and time_s - runs[-1][2] <= JOIN * spacing_s
        if follows and runs[-1][0] == name:
            runs[-1] = name, runs[-1][1], time_s
        else:
            runs.append((name, runs[-1][2] if follows else time_s - spacing_s, time_s))

    loads = sorted({*names} - {"", *AT_REST})
    traces = []
    for name in sorted({*names} - {""}):
        starts = clock(start for state, start, _end in runs if state == name)
        ends = clock(end for state, _start, end in runs if state == name)
        shade = 0.2 + 0.4 * (loads.index(name) + 1) / len(loads) if name in loads else 0.08
        hatched = {"shape": "" if name in (*loads, OFF) else "/", "fgcolor": parts.GREY, "size": 6}
        traces.append(
            {
                **parts.bars(starts, ends),
                "marker": {"color": f"rgba(125,135,148,{shade:.2f})", "pattern": hatched},
                "text": name.capitalize(),
                "textposition": "inside",
                "insidetextanchor": "middle",
                "textangle": 0,
                "hovertemplate": f"{name.capitalize()}<extra></extra>",
            }
        )
    return Strip(parts.titled(_("Operating state"), ""), traces, 26, {"visible": False})


def lane(title: str, stretches: Sequence[tuple[Span, str]], clock: Clock, alert: bool) -> Strip:
    """Stretches of time, each with its words. With none, it is there to show that."""
    colour = parts.ALERT if alert else parts.GREY
    starts, ends = (clock(span[side] for span, _words in stretches) for side in (0, 1))
    trace = {
        **parts.bars(starts, ends),
        "marker": {"color": f"{colour}50", "line": {"color": colour, "width": 1}},
        "text": [parts.text(words) for _span, words in stretches],
        "textposition": "inside",
        "insidetextanchor": "middle",
        "textangle": 0,
        "hovertemplate": "%{text}<extra></extra>",
    }
    heading = parts.titled(title, "" if stretches else _("none"))
    return Strip(heading, [trace], 24, {"visible": False})


def scores(times_s: np.ndarray, worst: np.ndarray, clock: Clock, title: str = "") -> Strip:
    times = clock(times_s)
    flagged = {
        "mode": "markers",
        "marker": {"color": parts.ALERT, "size": 7, "symbol": "triangle-up"},
    }
    traces = [
        parts.line(times, worst.round(2)),
        parts.level([times[0], times[-1]], THRESHOLD, _("threshold"), parts.GREY),
        parts.line(times, np.where(worst > THRESHOLD, worst, np.nan), **flagged, hoverinfo="skip")
        | {"hovertemplate": None},
    ]
    return Strip(
        parts.titled(title or _("How unusual"), ""),
        traces,
        axis={"autorangeoptions": {"include": [0, 1.4 * THRESHOLD]}},
    )


def channel(
    name: str,
    unit: str,
    times: Sequence[float],
    lows: np.ndarray,
    highs: np.ndarray,
    limits: Sequence[float | None] = (),
) -> Strip:
    """A line through the lowest and the highest reading of each stretch."""
    extremes = np.column_stack([lows, np.where(highs > lows, highs, np.nan)]).ravel()
    traces = [parts.line(np.repeat(times, 2).tolist(), extremes)]
    for limit in limits:
        if limit is not None and times:
            traces.append(parts.level([times[0], times[-1]], limit, _("limit")))
    return Strip(parts.titled(name, unit), traces, 76)
