"""An explanation of a photo: itself, a good one, and the heatmap over it.

Places are shares of a photo's width and height, so that photos of two sizes zoom alike.
"""

from base64 import b64encode

import numpy as np

from explain.figures.parts import Figure, blame_scale
from ml_core.photos import reading
from ml_core.results import Explanation

# Never opaque, so that the defect shows through.
TINT = [
    [0, "rgba(47,111,179,0.45)"],
    [0.45, "rgba(47,111,179,0)"],
    [0.55, "rgba(242,160,61,0)"],
    [0.7, "rgba(242,160,61,0.4)"],
    [1, "rgba(235,40,20,0.55)"],
]


def evidence(explanation: Explanation) -> dict[str, Figure]:
    pixels, values = explanation.signal.values, explanation.values
    y, x = (_shares(centres) for centres in (explanation.rows, explanation.columns))
    row, column = np.unravel_index(values.argmax(), values.shape)
    heat = {
        "type": "heatmap",
        "z": values.astype(float).round(4).tolist(),
        "x": x,
        "y": y,
        "zsmooth": "best",
        "hovertemplate": "%{z:+.3f}<extra></extra>",
        **blame_scale(values),
        "colorscale": TINT,
    }
    signal = _figure(pixels, [])
    signal["layout"]["meta"]["worst"] = [x[column], y[row]]
    return {
        "signal": signal,
        "healthy": _figure(explanation.healthy.values, []),
        "heatmap": _figure(_faded(pixels), [heat]),
    }


def _figure(pixels: np.ndarray, traces: list[Figure]) -> Figure:
    height, width = pixels.shape[:2]
    photo = {
        "source": f"data:image/jpeg;base64,{b64encode(reading.jpeg(pixels)).decode()}",
        **{"xref": "x", "yref": "y", "x": 0, "y": 0, "sizex": 1, "sizey": 1},
        "sizing": "stretch",
        "layer": "below",
    }
    axis = {"visible": False, "constrain": "domain"}
    layout = {
        "meta": {"origin": 0, "aspect": width / height},
        "margin": dict.fromkeys("lrtb", 0),
        "images": [photo],
        "xaxis": {**axis, "range": [0, 1]},
        "yaxis": {**axis, "range": [1, 0], "scaleanchor": "x", "scaleratio": height / width},
    }
    # Plotly lets no one zoom a plot that has no trace.
    return {"data": traces or [{"x": [], "y": []}], "layout": layout}


def _faded(pixels: np.ndarray) -> np.ndarray:
    """Without hue, black or white, so that colour means blame and shows on any part."""
    return (40 + 0.7 * pixels.mean(axis=2)).astype(np.uint8)


def _shares(centres_px: np.ndarray) -> list[float]:
    """The cells are alike and cover the photo, so the first and last centre add up to its side."""
    return (centres_px / (centres_px[0] + centres_px[-1])).astype(float).round(4).tolist()
