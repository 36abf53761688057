"""The map of unknown alarms, on which like ones lie close together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explain import likeness
from explain.figures.parts import GREY, Figure, text
from explain.signatures import Signature

SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "x", "star"]
MOST_TITLED = len(SYMBOLS)
SPREAD = 0.025  # so that alarms with the same signature can each be pointed at
REACH = 0.6  # the least that is shown around the middle, so that one tight group looks tight


class Point(NamedTuple):
    signature: Signature
    caption: str
    url: str


def scatter(groups: Sequence[tuple[str, Sequence[Point]]]) -> Figure:
    """The first groups have a title and a shape of their own; the rest are open circles."""
    signatures = [point.signature for _title, points in groups for point in points]
    laid_out = iter(likeness.places(likeness.vectors(signatures)) if groups else ())
    data, titles, reach = [], [], np.full(2, REACH)
    for number, (title, points) in enumerate(groups):
        places = np.array([next(laid_out) for _point in points]) + _sunflower(len(points))
        reach = np.maximum(reach, 1.1 * np.abs(places).max(axis=0) + 0.1)
        symbol = SYMBOLS[number] if number < MOST_TITLED else "circle-open"
        data.append(
            {
                "x": places[:, 0].round(3).tolist(),
                "y": places[:, 1].round(3).tolist(),
                "mode": "markers",
                "marker": {"symbol": symbol, "size": 10, "color": GREY, "opacity": 0.8},
                "text": [f"<b>{text(title)}</b><br>{text(point.caption, 40)}" for point in points],
                "hoverinfo": "text",
                "customdata": [point.url for point in points],
            }
        )
        if number < MOST_TITLED:
            at = {"x": places[0, 0], "y": places[:, 1].max(), "yshift": 16}
            titles.append({**at, "text": f"<b>{text(title)}</b>", "showarrow": False})
    x_axis, y_axis = ({"visible": False, "range": [-far, far]} for far in reach)
    layout = {
        "meta": {"links": True},
        "margin": dict.fromkeys("lrtb", 16),
        "showlegend": False,
        "hovermode": "closest",
        "xaxis": x_axis,
        "yaxis": y_axis,
        "annotations": titles,
    }
    return {"data": data, "layout": layout}


def _sunflower(count: int) -> np.ndarray:
    """(point, 2): small steps aside, evenly packed around the first."""
    turns = np.arange(count) * np.pi * (3 - np.sqrt(5))
    radii = SPREAD * np.sqrt(np.arange(count) / max(count / 30, 1))
    return radii[:, None] * np.c_[np.cos(turns), np.sin(turns)]
