"""An explanation of sound: two spectrograms and the heatmap."""

from typing import Any

import numpy as np

from explain.figures.parts import Figure, blame_scale
from ml_core.language import gettext as _
from ml_core.results import Explanation, Picture

# Sound is drawn without hue, so that colour means blame and nothing else.
LOUDNESS = [[0, "#0d1117"], [0.5, "#56626f"], [1, "#f6f8fa"]]
TICKS_HZ = [100, 250, 500, 1000, 2000, 3000, 5000, 7000]


def evidence(explanation: Explanation) -> dict[str, Figure]:
    """The clip, a healthy one on the same scale of loudness, and the heatmap, on the same axes."""
    signal, healthy = explanation.signal, explanation.healthy
    heatmap = Picture(explanation.values, explanation.rows, explanation.columns)
    low_db, high_db = np.percentile(np.hstack([signal.values, healthy.values]), [2, 99.8])
    loudness = {
        "colorscale": LOUDNESS,
        "zmin": float(low_db),
        "zmax": float(high_db),
        "hovertemplate": "%{customdata} Hz, %{x:.1f} s: %{z} dB<extra></extra>",
    }
    blame = {
        **blame_scale(heatmap.values),
        "hovertemplate": "%{customdata} Hz, %{x:.1f} s: %{z:+.3f}<extra></extra>",
    }
    return {
        "signal": _figure(signal, loudness, decimals=0, like=signal),
        "healthy": _figure(healthy, loudness, decimals=0, like=healthy),
        "heatmap": _figure(heatmap, blame, decimals=5, like=signal),
    }


def _figure(picture: Picture, style: dict[str, Any], *, decimals: int, like: Picture) -> Figure:
    trace = {
        "type": "heatmap",
        "z": picture.values.astype(float).round(decimals).tolist(),
        "x": picture.columns.astype(float).round(3).tolist(),
        "y": _height(picture.rows),
        "customdata": [[round(float(hz))] * len(picture.columns) for hz in picture.rows],
        "showscale": False,
        **style,
    }
    half_column_s = float(like.columns[1] - like.columns[0]) / 2
    start_s, end_s = float(like.columns[0]) - half_column_s, float(like.columns[-1]) + half_column_s
    axis = {"showgrid": False, "zeroline": False, "ticks": "outside"}
    layout = {
        "meta": {"origin": start_s},
        "margin": {"l": 60, "r": 8, "t": 8, "b": 40},
        "xaxis": {
            **axis,
            "title": {"text": _("seconds"), "standoff": 4},
            "range": [start_s, end_s],
        },
        "yaxis": {
            **axis,
            "range": _height(like.rows[[0, -1]]),
            "tickvals": _height(np.array(TICKS_HZ)),
            "ticktext": [f"{hz} Hz" if hz < 1000 else f"{hz // 1000} kHz" for hz in TICKS_HZ],
        },
    }
    return {"data": [trace], "layout": layout}


def _height(hz: np.ndarray) -> list[float]:
    """Pitch as an ear spaces it. A log axis would give half of the picture to the rumble."""
    return np.log1p(hz.astype(float) / 400).round(4).tolist()
