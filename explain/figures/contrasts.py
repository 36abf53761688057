"""An old baseline against a new one. Each side is (low, usual, high) of its healthy data."""

from typing import Any

import numpy as np

from explain.figures.parts import GREY, GRID, Figure
from ml_core.language import gettext as _

NEW = "#2f7fd1"
OCTAVES_HZ = (125, 250, 500, 1000, 2000, 4000)  # their centres


def spectra(contrast: dict[str, Any]) -> Figure:
    hz, traces = contrast["hz"], []
    for side, name, colour, dash in (
        ("old", _("old"), GREY, "dot"),
        ("new", _("new"), NEW, "solid"),
    ):
        low, usual, high = contrast[side]
        band = {"x": hz + hz[::-1], "y": high + low[::-1], "fill": "toself", "fillcolor": colour}
        quiet = {"mode": "none", "opacity": 0.2, "hoverinfo": "skip", "showlegend": False}
        line = {"x": hz, "y": usual, "name": name, "line": {"color": colour, "dash": dash}}
        traces += [band | quiet, {**line, "mode": "lines", "hovertemplate": "%{y:.1f} dB"}]
    pitches = {"type": "log", "ticksuffix": " Hz", "tickvals": [63, *OCTAVES_HZ[1::2]]}
    layout = {
        "meta": {"height_px": 340},
        "margin": {"l": 56, "r": 12, "t": 8, "b": 32},
        "hovermode": "x unified",
        "hoverlabel": {"bgcolor": "white", "font": {"color": "black"}},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "xaxis": {**pitches, "gridcolor": GRID, "hoverformat": ".0f"},
        "yaxis": {"ticksuffix": " dB", "gridcolor": GRID, "zeroline": False},
    }
    return {"data": traces, "layout": layout}


def octaves(contrast: dict[str, Any]) -> list[dict[str, float]]:
    """The usual mean power of each octave, in dB."""
    rows = []
    for centre_hz in OCTAVES_HZ:
        within = np.abs(np.log2(np.divide(contrast["hz"], centre_hz))) <= 0.5
        powers = (10 ** (np.array(contrast[side][1])[within] / 10) for side in ("old", "new"))
        old, new = (float(10 * np.log10(power.mean())) for power in powers)
        rows.append({"hz": centre_hz, "old": old, "new": new, "change": round(new - old, 1) + 0.0})
    return rows


def ranged(channel: dict[str, Any]) -> dict[str, Any]:
    """With its two ranges as bars on one scale, in per cent of the width."""
    sides = {side: channel[side] for side in ("old", "new") if channel[side]}
    ends = [value for values in sides.values() for value in values]
    bars = {}
    for side, values in sides.items():
        flat = min(ends) == max(ends)
        low, usual, high = [50] * 3 if flat else np.interp(values, [min(ends), max(ends)], [1, 99])
        bars[side] = {"x": f"{low:.1f}%", "width": f"{high - low:.1f}%", "usual": f"{usual:.1f}%"}
    return {**channel, "bars": bars}
