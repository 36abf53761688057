"""An explanation as one HTML file that needs no server and no network."""

from html import escape

import numpy as np
import plotly.io

from explain import figures, kinds
from explain.figures.parts import Figure
from ml_core.language import gettext as _
from ml_core.results import Explanation, Kind

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{title}</title>
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #1c2128; margin: min(2rem, 3vw); }}
main {{ display: grid; gap: 1rem; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); }}
h1 {{ font-size: 1.5rem; margin-top: 0; }} h2 {{ font-size: 1rem; }} p {{ margin: 0; }}
section {{ min-width: 0; }} .wide {{ grid-column: 1 / -1; overflow-x: auto; }}
table {{ border-collapse: collapse; margin-bottom: 1rem; }} small, .wide p {{ color: #545e6a; }}
th, td {{ padding: 0.3rem 2vw 0.3rem 0; border-bottom: 1px solid #d0d5db; text-align: left; }}
td {{ vertical-align: top; }} td small {{ display: block; }}
</style>
<p>{title}</p><h1>{summary}</h1><main>{panels}</main>
<script>{script}</script></html>
"""
# Zooming one picture zooms those beside it, as on Harken's own pages.
LINKED_ZOOM = """
const plots = [...document.querySelectorAll(".plotly-graph-div")];
const linked = plots.filter((plot) => plot.layout.meta?.origin !== undefined);
for (const source of linked) source.on("plotly_relayout", () => {
  const { xaxis, yaxis, meta } = source.layout;
  for (const plot of linked.filter((other) => other !== source)) {
    const shift = plot.layout.meta.origin - meta.origin;
    const ranges = { "xaxis.range": xaxis.range.map((x) => (shift ? x + shift : x)) };
    if (!yaxis.fixedrange) ranges["yaxis.range"] = [...yaxis.range];
    Plotly.update(plot, {}, ranges);
  }
});
"""


def page(title: str, explanation: Explanation) -> str:
    photo = kinds.of(explanation) == Kind.PHOTO
    headings = {
        "signal": _("This photo") if photo else _("This clip"),
        "healthy": _("The most similar good one") if photo else _("A healthy clip"),
        "channels": _("Against their healthy range, in grey"),
        "heatmap": _("What stands out, in red"),
    }
    for number, fault in enumerate(sorted(explanation.faults)):
        headings[f"fault-{number}"] = _("What points to %s") % fault
    panels: list[str] = []
    for name, figure in figures.evidence(explanation).items():
        drawn = plot(_dated(figure), name, first=not panels)
        panels.append(f"<section><h2>{escape(headings[name])}</h2>{drawn}</section>")
    return whole(title, explanation.summary, panels, LINKED_ZOOM)


def whole(title: str, summary: str, panels: list[str], script: str = "") -> str:
    return PAGE.format(
        title=escape(title), summary=escape(summary), panels="".join(panels), script=script
    )


def plot(figure: Figure, name: str, *, first: bool, height: str = "24rem") -> str:
    """The first of a page carries Plotly itself."""
    return plotly.io.to_html(
        figure,
        config={"displayModeBar": False, "doubleClick": "reset", "responsive": True},
        include_plotlyjs=first,
        full_html=False,
        default_height=height,
        validate=False,
        div_id=name,
    )


def _dated(figure: Figure) -> Figure:
    """With its times as text. Plotly would show milliseconds in the zone of whoever opens it."""
    layout = figure["layout"]
    if layout["xaxis"].get("type") == "date":
        places = [(layout["xaxis"], "range"), *((trace, "x") for trace in figure["data"])]
        places += [(shape, end) for shape in layout.get("shapes", []) for end in ("x0", "x1")]
        for holder, name in places:
            holder[name] = np.array(holder[name], np.int64).astype("M8[ms]").astype(str).tolist()
    return figure
