"""The plots of a comparison: confusion matrices, ROC, precision and recall, and calibration."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explain.figures.parts import GREY, GRID, Figure, text
from ml_core.evaluation import wording
from ml_core.examples import NORMAL
from ml_core.language import gettext as _

COLOURS = {"live": GREY, "candidate": "#2f6fb3"}
FEW_CLASSES, MOST_CLASSES = 6, 20  # in a matrix; the rarest of more are shown as one
ROW_PX, WIDTH = 34, 40  # of a matrix's rows, and of a class's name in characters


def titles(curves: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, str]:
    """Of the plots that there are. `names` are those of the sides to show."""
    drawn = [curves.get(side, {}) for side in names]
    found = {
        "roc": _("ROC curve; the dot is the threshold"),
        "precision_recall": _("Precision and recall"),
        "calibration": _("Calibration"),
    }
    return {name: title for name, title in found.items() if all(name in own for own in drawn)} | {
        f"confusion-{side}": _("Confusion matrix, labels down and verdicts across: %s")
        % names[side]
        for side, own in zip(names, drawn, strict=True)
        if own.get("confusion")
    }


def has_many_classes(curves: Mapping[str, Any]) -> bool:
    """Whether a matrix needs the whole width of a page."""
    cells = (cell for side in curves.values() for cell in side["confusion"])
    return len({tuple(names) for *pair, _count in cells for names in pair}) > FEW_CLASSES


def figures(curves: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Figure]:
    axes = {
        "roc": (_("Healthy windows flagged"), _("Faulty windows flagged")),
        "precision_recall": (_("Faulty windows flagged"), _("Flags that are faults")),
        "calibration": (_("Chance of a fault, as stated"), _("Episodes that were faults")),
    }
    return {
        name: _curves({side: curves[side][name] for side in names}, names, *axes[name])
        if name in axes
        else _matrix(curves[name.removeprefix("confusion-")]["confusion"])
        for name in titles(curves, names)
    }


def _curves(sides: Mapping[str, Any], names: Mapping[str, str], across: str, up: str) -> Figure:
    data = []
    for side, curve in sides.items():
        style = {"color": COLOURS[side], "dash": "dot" if side == "live" else "solid"}
        shared = {"legendgroup": side, "hovertemplate": "%{x:.1%}, %{y:.1%}<extra></extra>"}
        line = {**shared, "x": curve["x"], "y": curve["y"], "line": style, "name": names[side]}
        if "area" not in curve:
            data.append({**line, "mode": "lines+markers"})
            continue
        name = _("%(name)s, area %(area).3f") % {"name": names[side], "area": curve["area"]}
        x, y = curve["at"]
        dot = {"mode": "markers", "marker": {"color": COLOURS[side], "size": 10}}
        data += [
            {**line, "mode": "lines", "name": name},
            {**shared, **dot, "x": [x], "y": [y], "showlegend": False},
        ]
    axis = {"range": [-0.03, 1.03], "tickformat": ".0%", "gridcolor": GRID, "zeroline": False}
    ideal = {"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": {"color": GRID}}
    layout = {
        "meta": {"height_px": 340},
        "margin": {"l": 60, "r": 16, "t": 8, "b": 48},
        "showlegend": True,
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "xaxis": {**axis, "title": {"text": across}},
        "yaxis": {**axis, "title": {"text": up}},
        "shapes": [] if "area" in curve else [ideal],
    }
    return {"data": data, "layout": layout}


def _matrix(cells: Sequence[tuple[Sequence[str], Sequence[str], int]]) -> Figure:
    """Windows by label and verdict. The shade is the share of the row."""
    sizes: Counter[str] = Counter()
    for truth, said, count in cells:
        sizes.update({wording.label(truth): MOST_CLASSES * count})  # labels before verdicts
        sizes.update({wording.label(said): count})
    common = [name for name, _count in sizes.most_common(MOST_CLASSES)]
    order = [*sorted(common, key=lambda name: (name != wording.label([NORMAL]), name)), _("others")]
    places = {name: place for place, name in enumerate(order[:-1])}
    counts = np.zeros((len(order), len(order)), int)
    for truth, said, count in cells:
        counts[places.get(wording.label(truth), -1), places.get(wording.label(said), -1)] += count
    rows = np.flatnonzero(counts.any(axis=1))
    columns = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1))
    counts = counts[np.ix_(rows, columns)]

    def axis(shown: np.ndarray) -> Figure:
        plain = {"automargin": True, "showgrid": False, "zeroline": False, "fixedrange": True}
        ticks = [text(order[place], WIDTH) for place in shown]
        return {**plain, "tickvals": [*range(len(ticks))], "ticktext": ticks}

    heatmap = {
        "type": "heatmap",
        "z": (counts / counts.sum(axis=1, keepdims=True)).round(3).tolist(),
        "text": [[f"{count:,}" if count else "" for count in row] for row in counts],
        "texttemplate": "%{text}",
        "textfont": {"color": "#1c2128"},
        "hovertemplate": "%{z:.0%}<extra></extra>",
        "colorscale": [[0, "#f1f3f5"], [1, "#7fb0e6"]],
        **{"zmin": 0, "zmax": 1, "showscale": False, "xgap": 2, "ygap": 2},
    }
    layout = {
        "meta": {"height_px": ROW_PX * len(rows) + 40 + 7 * len(columns)},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": {**axis(columns), "tickangle": -40},  # leaning right, the last would not show
        "yaxis": {**axis(rows), "autorange": "reversed"},
    }
    return {"data": [heatmap], "layout": layout}
