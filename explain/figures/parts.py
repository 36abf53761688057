"""What the figures share: colours, times, people's text, and strips stacked on one time axis."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from html import escape
from typing import Any

import numpy as np

from ml_core.examples import Span

Figure = dict[str, Any]

GREY, ALERT, GRID = "#7d8794", "#d9480f", "rgba(128,128,128,0.2)"
SHADE = "rgba(217,72,15,0.12)"
BLAME = [[0, "#2f6fb3"], [0.5, "rgba(170,170,170,0.12)"], [0.7, "#f2a03d"], [1, "#cf2e1c"]]
FULL_COLOUR = 0.6  # a rise in score that takes a usual window to about the threshold
TICKS = [{"dtickrange": [None, 59_999], "value": "%H:%M:%S"}]  # never fractions of a second
GAP = 5  # times the usual spacing: a line is broken there
TITLE_PX, AXIS_PX = 26, 44


@dataclass(frozen=True)
class Clock:
    """Plotly knows no zones, so it is given the wall clock. Row numbers stay as they are."""

    zone: tzinfo = UTC
    timed: bool = True

    def __call__(self, times_s: Iterable[float]) -> list[float]:
        if not self.timed:
            return [float(time) for time in times_s]
        moments = (datetime.fromtimestamp(time_s, self.zone) for time_s in times_s)
        return [round(1000 * moment.replace(tzinfo=UTC).timestamp()) for moment in moments]

    def axis(self, span: Span) -> Figure:
        dated = {
            "type": "date",
            "tickformatstops": TICKS,
            "nticks": 7,
            "hoverformat": "%e %b %Y %H:%M:%S",
        }
        shown = {"showgrid": False, "zeroline": False, "tickangle": 0, "ticks": "outside"}
        return {**shown, "range": self(span), **(dated if self.timed else {})}


@dataclass(frozen=True)
class Strip:
    title: str
    traces: list[Figure]
    height_px: int = 90
    axis: Figure = field(default_factory=dict)


def text(given: str, width: int = 90) -> str:
    """People's text, in which Plotly finds neither tags nor templates."""
    cut = given if len(given) <= width else f"{given[: width // 2]}…{given[1 - width // 2 :]}"
    return escape(cut, quote=False).replace("%{", "&#37;{")


def titled(name: str, unit: str) -> str:
    return f"<b>{text(name)}</b>  {text(unit)}"


def blame_scale(values: np.ndarray) -> Figure:
    # A window with nothing wrong should look faint, not have its noise stretched to full colour.
    strength = np.clip(values.sum() / FULL_COLOUR, 0.25, 1) ** 2
    reach = float(np.abs(values).max() / strength) or 1.0
    return {"colorscale": BLAME, "zmin": -reach, "zmax": reach, "showscale": False}


def line(times: Sequence[float], values: np.ndarray, **style: Any) -> Figure:
    """Through the values that were measured, and broken where there is a gap in them."""
    measured = ~np.isnan(values)
    x, y = np.asarray(times, float)[measured], values[measured]
    steps = np.diff(x)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    breaks = np.flatnonzero(steps > GAP * usual) + 1
    edges = np.r_[0, breaks, len(x)]
    alone = np.isin(np.arange(len(x)), edges[:-1][np.diff(edges) == 1])  # a line would hide these
    return {
        "x": np.insert(x, breaks, x[breaks - 1]).tolist(),
        "y": [None if v != v else float(f"{v:.7g}") for v in np.insert(y, breaks, np.nan).tolist()],
        "mode": "lines+markers" if alone.any() else "lines",
        "marker": {"size": np.insert(4 * alone, breaks, 0).tolist() if alone.any() else 0},
        "line": {"color": GREY, "width": 1.3},
        "hovertemplate": "%{y}<extra></extra>",
        **style,
    }


def bars(starts: Sequence[float], ends: Sequence[float]) -> Figure:
    """Stretches of time, side by side in one strip."""
    lying = {"type": "bar", "orientation": "h", "y": [0] * len(starts), "width": 1}
    return {**lying, "base": starts, "x": np.subtract(ends, starts).tolist()}


def level(span: Sequence[float], value: float, name: str, colour: str = ALERT) -> Figure:
    return {
        "x": list(span),
        "y": [value, value],
        "mode": "lines+text",
        "text": [f" {name}", ""],
        "textposition": "top right",
        "textfont": {"color": colour, "size": 11},
        "cliponaxis": False,
        "line": {"color": colour, "width": 1, "dash": "dash"},
        "hoverinfo": "skip",
    }


def stacked(strips: Sequence[Strip], clock: Clock, span: Span, shaded: Sequence[Span]) -> Figure:
    """Strips one above the other, each under its title."""
    height_px = sum(strip.height_px + TITLE_PX for strip in strips)
    layout: Figure = {
        "meta": {"height_px": height_px + AXIS_PX},
        "margin": {"l": 52, "r": 8, "t": 0, "b": AXIS_PX},
        "showlegend": False,
        "hovermode": "x",
        "barmode": "overlay",
        "xaxis": clock.axis(span),
        "annotations": [],
        "shapes": [_shade(*clock(stretch)) for stretch in shaded],
    }
    data, top = [], 1.0
    for number, strip in enumerate(strips, start=1):
        name = str(number) if number > 1 else ""
        top -= TITLE_PX / height_px
        bottom = max(top - strip.height_px / height_px, 0)
        usual = {"gridcolor": GRID, "zeroline": False, "fixedrange": True, "automargin": True}
        usual |= {"nticks": max(4, strip.height_px // 35), "ticklabelstandoff": 4}
        layout[f"yaxis{name}"] = {**usual, "domain": [bottom, top], **strip.axis}
        title = {"text": strip.title, "x": 0, "y": top, "xanchor": "left", "yanchor": "bottom"}
        layout["annotations"].append(
            {**title, "xref": "paper", "yref": "paper", "showarrow": False}
        )
        data += [{**trace, "yaxis": f"y{name}"} for trace in strip.traces]
        layout["xaxis"]["anchor"], top = f"y{name}", bottom
    return {"data": data, "layout": layout}


def _shade(start: float, end: float) -> Figure:
    box = {"type": "rect", "x0": start, "x1": end, "yref": "paper", "y0": 0, "y1": 1}
    return {**box, "fillcolor": SHADE, "line": {"width": 1, "color": SHADE}, "layer": "below"}
