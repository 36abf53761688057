"""A machine's latest scores, against the thresholds that they were held to."""

from collections.abc import Sequence

from explain.figures.parts import ALERT, GREY, GRID, TICKS, Figure
from ml_core.language import gettext as _

Line = Sequence[float | None]


def figure(times: Sequence[float], scores: Line, thresholds: Line, above: Line) -> Figure:
    """`above` holds the scores that were flagged, and None for the others."""
    score = {"y": scores, "name": _("score"), "mode": "lines+markers", "marker": {"size": 4}}
    traces = [
        {**score, "line": {"color": GREY, "width": 1.5}},
        {
            "y": thresholds,
            "name": _("threshold"),
            "mode": "lines",
            "line": {"color": GREY, "width": 1, "dash": "dash", "shape": "hv"},
        },
        {
            "y": above,
            "name": _("flagged"),
            "mode": "markers",
            "marker": {"color": ALERT, "size": 9, "symbol": "triangle-up"},
        },
    ]
    layout = {
        "margin": {"l": 44, "r": 8, "t": 8, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "xaxis": {"type": "date", "showgrid": False, "tickangle": 0, "tickformatstops": TICKS},
        "yaxis": {
            "gridcolor": GRID,
            "rangemode": "tozero",
            "zeroline": False,
            "hoverformat": ".2f",
        },
        "uirevision": 1,
    }
    return {"data": [{"x": times, **trace} for trace in traces], "layout": layout}
