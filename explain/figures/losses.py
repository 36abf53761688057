"""The loss curves of a run's networks."""

from collections.abc import Sequence
from typing import Any

from explain.figures.parts import GREY, GRID, Figure, text
from ml_core.language import gettext as _

BLUE = "#3d8bd9"


def figure(curves: Sequence[tuple[str, Sequence[Any]]]) -> Figure:
    """Of each network's name and (step, training, validation) points. They lie over each other."""
    sides = (
        (_("Training"), {"mode": "lines", "line": {"color": GREY, "width": 1.5}}),
        (
            _("Validation"),
            {"mode": "lines+markers", "line": {"color": BLUE, "dash": "dot", "width": 1.5}},
        ),
    )
    data = []
    for column, (side, style) in enumerate(sides, start=1):
        known = [(name, [p for p in points if p[column] is not None]) for name, points in curves]
        data += [
            {
                "x": [point[0] for point in points],
                "y": [point[column] for point in points],
                "name": side,
                "legendgroup": side,
                "showlegend": not number,
                "hovertemplate": f"{text(name)}<br>{side}: %{{y}}<extra></extra>",
                **style,
            }
            for number, (name, points) in enumerate(each for each in known if each[1])
        ]
    axis = {"gridcolor": GRID, "zeroline": False, "rangemode": "tozero", "automargin": True}
    layout = {
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": {**axis, "title": {"text": _("Step")}, "showgrid": False},
        "yaxis": {**axis, "title": {"text": _("Loss")}, "ticklabelstandoff": 4},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        "uirevision": "kept",  # a zoom outlasts new points
    }
    return {"data": data, "layout": layout}
