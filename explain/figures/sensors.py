"""An explanation of readings: the blamed channels against their healthy range, and the heatmap."""

from datetime import tzinfo

import numpy as np

from explain.figures import parts
from explain.figures.parts import Clock, Figure, Strip
from ml_core.language import gettext as _
from ml_core.results import Explanation

MOST_PLOTTED, MOST_IN_HEATMAP = 3, 14  # channels
FAIR_SHARE = 0.15  # of the most blamed channel's part, to be plotted beside it
HEIGHT_PX = 340
BAND = "rgba(125,135,148,0.22)"


def evidence(explanation: Explanation, zone: tzinfo) -> dict[str, Figure]:
    clock = Clock(zone, explanation.timed)
    shares = explanation.values.sum(axis=1)
    ranked = np.argsort(-shares, kind="stable")
    blamed = [
        ranked[0],
        *(r for r in ranked[1:MOST_PLOTTED] if shares[r] > FAIR_SHARE * shares.max()),
    ]
    strip_px = (HEIGHT_PX - parts.AXIS_PX) // len(blamed) - parts.TITLE_PX
    strips = [_channel(explanation, row, clock, strip_px) for row in blamed]
    shown = explanation.signal.columns[0], explanation.signal.columns[-1]
    channels = parts.stacked(strips, clock, shown, [explanation.span])
    worst = clock([explanation.columns[explanation.values.sum(axis=0).argmax()]])
    channels["layout"]["meta"] |= {"origin": 0, "worst": worst}
    return {"channels": channels, "heatmap": _heatmap(explanation, ranked[:MOST_IN_HEATMAP], clock)}


def _channel(explanation: Explanation, row: int, clock: Clock, height_px: int) -> Strip:
    assert explanation.tolerance
    name, times = str(explanation.rows[row]), clock(explanation.signal.columns)
    usual, tolerance = explanation.healthy.values[row], explanation.tolerance.values[row]
    edge = {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip", "connectgaps": True}
    traces = [
        parts.line(times, usual - tolerance, **edge),
        parts.line(times, usual + tolerance, **edge, fill="tonexty", fillcolor=BAND),
        parts.line(
            times, usual, **edge | {"line": {"color": parts.GREY, "width": 1, "dash": "dot"}}
        ),
        parts.line(
            times, explanation.signal.values[row], line={"color": parts.ALERT, "width": 1.6}
        ),
    ]
    for limit in explanation.limits.get(name, ()):
        if limit is not None:
            traces.append(parts.level([times[0], times[-1]], limit, _("limit"), parts.GREY))
    return Strip(parts.titled(name, explanation.units.get(name, "")), traces, height_px)


def _heatmap(explanation: Explanation, rows: np.ndarray, clock: Clock) -> Figure:
    names = [str(name) for name in explanation.rows[rows]]
    trace = {
        "type": "heatmap",
        "z": explanation.values[rows].astype(float).round(5).tolist(),
        "x": clock(explanation.columns),
        "customdata": [[parts.text(name)] * len(explanation.columns) for name in names],
        "hovertemplate": "%{customdata}: %{z:+.3f}<extra></extra>",
        "xgap": 1,
        "ygap": 1,
        **parts.blame_scale(explanation.values),
    }
    layout = {
        "meta": {"height_px": HEIGHT_PX, "origin": 0},
        "margin": {"l": 8, "r": 24, "t": parts.TITLE_PX, "b": parts.AXIS_PX},
        "xaxis": {**clock.axis(explanation.span), "autorange": True, "nticks": 3},
        "yaxis": {
            "tickvals": list(range(len(names))),
            "ticktext": [parts.text(name, 26) for name in names],
            "ticks": "",
            "ticklabelstandoff": 6,
            "autorange": "reversed",
            "automargin": True,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
    }
    return {"data": [trace], "layout": layout}
