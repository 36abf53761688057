"""An explanation as Plotly figures. They are plain dictionaries, which cost nothing to build."""

from typing import Any

import numpy as np

from ml_core.language import gettext as _
from ml_core.results import Picture

Figure = dict[str, Any]

# Sound is drawn without hue, so that colour means blame and nothing else.
LOUDNESS = [[0, "#0d1117"], [0.5, "#56626f"], [1, "#f6f8fa"]]
BLAME = [[0, "#2f6fb3"], [0.5, "rgba(170,170,170,0.12)"], [0.7, "#f2a03d"], [1, "#cf2e1c"]]
TICKS_HZ = [50, 100, 250, 500, 1000, 2000, 4000, 8000]


def evidence(signal: Picture, healthy: Picture, heatmap: Picture) -> dict[str, Figure]:
    """The clip, a healthy one on the same scale of loudness, and the heatmap, on the same axes."""
    low_db, high_db = np.percentile(np.hstack([signal.values, healthy.values]), [2, 99.8])
    loudness = {
        "colorscale": LOUDNESS,
        "zmin": float(low_db),
        "zmax": float(high_db),
        "hovertemplate": "%{y:.0f} Hz, %{x:.1f} s: %{z} dB<extra></extra>",
        "showscale": False,
    }
    # A clip with nothing wrong should look faint, not have its noise stretched to full colour.
    reach = max(float(np.abs(heatmap.values).max()), 4 / heatmap.values.size)
    blame = {
        "colorscale": BLAME,
        "zmin": -reach,
        "zmax": reach,
        "hovertemplate": "%{y:.0f} Hz, %{x:.1f} s: %{z:+.3f}<extra></extra>",
        "showscale": False,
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
        "y": picture.rows.astype(float).round(1).tolist(),
        **style,
    }
    half_column_s = float(like.columns[1] - like.columns[0]) / 2
    start_s, end_s = float(like.columns[0]) - half_column_s, float(like.columns[-1]) + half_column_s
    layout = {
        "meta": {"start_s": start_s},
        "margin": {"l": 60, "r": 8, "t": 8, "b": 40},
        "xaxis": {
            "title": {"text": _("seconds"), "standoff": 4},
            "range": [start_s, end_s],
            "showgrid": False,
            "zeroline": False,
            "ticks": "outside",
        },
        "yaxis": {
            "type": "log",
            "range": np.log10(like.rows[[0, -1]].astype(float)).tolist(),
            "tickvals": TICKS_HZ,
            "ticktext": [f"{hz} Hz" if hz < 1000 else f"{hz // 1000} kHz" for hz in TICKS_HZ],
            "showgrid": False,
            "ticks": "outside",
        },
    }
    return {"data": [trace], "layout": layout}
