"""An explanation of sound: two spectrograms and the heatmap."""

from base64 import b64encode
from collections.abc import Sequence

import numpy as np

from explain.bands import Band
from explain.figures.parts import Figure, blame_scale
from ml_core.language import gettext as _
from ml_core.results import Explanation, Picture
from ml_core.sound.features import BAND_EDGES_HZ

# Sound is drawn without hue, so that colour means blame and nothing else.
LOUDNESS = [[0, "#0d1117"], [0.5, "#56626f"], [1, "#f6f8fa"]]
BAND_COLOUR = "#3d9bff"
TICKS_HZ = [100, 500, 1000, 1500, 2000, 3000, 4000, 5000, 7000]


def evidence(explanation: Explanation, band: Band | None = None) -> dict[str, Figure]:
    """The clip, a healthy one on the same scale of loudness, and the heatmap, on the same axes."""
    signal, healthy, values = explanation.signal, explanation.healthy, explanation.values
    low_db, high_db = np.percentile(np.hstack([signal.values, healthy.values]), [2, 99.8])
    loudness = {"colorscale": LOUDNESS, "zmin": float(low_db), "zmax": float(high_db)}
    blame = {
        **_trace(Picture(values, explanation.rows, explanation.columns), "%{z:+.3f}"),
        **blame_scale(values),
        "z": values.astype(float).round(5).tolist(),
        "y": _heights(BAND_EDGES_HZ, signal),
    }
    figures = {
        "signal": _figure(_spectrogram(signal) | loudness, signal, band),
        "healthy": _figure(_spectrogram(healthy) | loudness, healthy, band),
        "heatmap": _figure(blame, signal, band),
    }
    figures["signal"]["layout"]["meta"]["worst"] = _worst(explanation, band)
    return figures


def _worst(explanation: Explanation, band: Band | None) -> list[float]:
    """The second and the height that zooming closes in on."""
    hz, values = explanation.rows, explanation.values
    inside = (hz > band.low_hz) & (hz < band.high_hz) if band else hz > 0
    row, column = np.unravel_index(values[inside].argmax(), values[inside].shape)
    return [float(explanation.columns[column]), *_heights([hz[inside][row]], explanation.signal)]


def _spectrogram(picture: Picture) -> Figure:
    return {
        **_trace(picture, "%{z} dB"),
        "z": _packed(picture.values),
        "zsmooth": "fast",  # as one image, where otherwise each cell is painted on its own
    }


def _trace(picture: Picture, value: str) -> Figure:
    return {
        "type": "heatmap",
        "x": picture.columns.astype(float).round(5).tolist(),
        "customdata": _packed(np.broadcast_to(picture.rows[:, None], picture.values.shape)),
        "hovertemplate": f"%{{customdata}} Hz, %{{x:.1f}} s: {value}<extra></extra>",
        "showscale": False,
    }


def _figure(trace: Figure, like: Picture, band: Band | None) -> Figure:
    half_column_s = float(like.columns[1] - like.columns[0]) / 2
    start_s, end_s = float(like.columns[0]) - half_column_s, float(like.columns[-1]) + half_column_s
    axis = {"showgrid": False, "zeroline": False, "ticks": "outside"}
    edge = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
    edge_style = {"color": BAND_COLOUR, "width": 1.5, "dash": "dash"}
    layout = {
        "meta": {"origin": start_s},
        "margin": {"l": 60, "r": 8, "t": 8, "b": 40},
        "shapes": [
            {**edge, "y0": y, "y1": y, "line": edge_style} for y in _heights(band or (), like)
        ],
        "xaxis": {
            **axis,
            "title": {"text": _("seconds"), "standoff": 4},
            "range": [start_s, end_s],
        },
        "yaxis": {
            **axis,
            "range": [-0.5, len(like.rows) - 0.5],
            "tickvals": _heights(TICKS_HZ, like),
            "ticktext": [f"{hz} Hz" if hz < 1000 else f"{hz / 1000:g} kHz" for hz in TICKS_HZ],
        },
    }
    return {"data": [trace], "layout": layout}


def _heights(hz: Sequence[float] | np.ndarray, like: Picture) -> list[float]:
    """In rows of the spectrogram, which space pitch as an ear does."""
    rows = np.interp(np.array(hz), like.rows, range(len(like.rows)))
    return [round(float(row), 3) for row in rows]


def _packed(values: np.ndarray) -> Figure:
    """(row, column) as whole numbers, in Plotly's form for arrays that need no parsing."""
    content = b64encode(values.round().astype("<i2").tobytes()).decode()
    return {"dtype": "i2", "bdata": content, "shape": "{},{}".format(*values.shape)}
