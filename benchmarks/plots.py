"""The manual's plots. Each point is the mean of some runs, with its 95% interval."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import StringIO
from itertools import cycle

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks import report, spread
from benchmarks.spread import Runs

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "harken",  # or every id changes with each run
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e3e6ea",
    "legend.frameon": False,
}
PENS = (("#1763c6", "o-"), ("#545e6a", "s--"), ("#b45309", "^-."), ("#0f766e", "d:"))

Curve = Mapping[float, Runs]


def curves(
    name: str, caption: str, panels: Mapping[str, Mapping[str, Curve]], across: str, up: str
) -> None:
    with _panels(name, caption, list(panels), height=3) as axes:
        for panel, named in zip(axes, panels.values(), strict=True):
            for (label, curve), (colour, pen) in zip(named.items(), cycle(PENS)):
                means, halves = np.transpose([spread.interval(runs) for runs in curve.values()])
                panel.errorbar(list(curve), means, halves, fmt=pen, c=colour, ms=4, label=label)
            panel.set(xlabel=across, xticks=list(curve))
        axes[0].set(ylabel=up)
        axes[0].legend()


def dots(name: str, caption: str, panels: Mapping[str, Mapping[str, Runs]], across: str) -> None:
    """The panels have the same methods, and the first of those is picked out."""
    methods = list(next(iter(panels.values())))
    with _panels(name, caption, list(panels), height=1 + len(methods) / 4) as axes:
        for panel, runs in zip(axes, panels.values(), strict=True):
            for row, method in enumerate(methods):
                mean, half = spread.interval(runs[method])
                panel.errorbar(mean, -row, xerr=half, fmt="o", c=PENS[bool(row)][0], ms=5)
            panel.set(xlabel=across, yticks=-np.arange(len(methods)), yticklabels=methods)


@contextmanager
def _panels(name: str, caption: str, titles: list[str], height: float) -> Iterator[list[Axes]]:
    with rc_context(STYLE), StringIO() as svg:
        figure = Figure((7.5, height), layout="constrained")
        axes = figure.subplots(1, len(titles), sharey=True, squeeze=False)[0].tolist()
        for panel, title in zip(axes, titles, strict=True):
            panel.set_title(title)
        yield axes
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        report.add(report.Part(caption, (f"{name}.svg", svg.getvalue())))
