"""What answers are worth: the teach queue against random order, and wrong answers."""

import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks import curves, report, scratch

SEEDS = range(10)  # the queue's rule was developed on seeds from 100 on
REVIEWS = (10, 20, 40)
SETS = {"mimii": "MIMII", "hydraulic": "Hydraulic rig"}
PLOT = Path(__file__).parents[1] / "docs" / "teaching.svg"

Figures = dict[str, float]  # of one seed


def run(data: Path) -> None:
    show({name: measure(data, name, SEEDS) for name in SETS})


def measure(data: Path, name: str, seeds: range) -> list[Figures]:
    with tempfile.TemporaryDirectory() as folder:
        work = "benchmarks.answering:study", data, name, Path(folder), seeds, REVIEWS
        return scratch.call(Path(folder), *work)


def show(found: dict[str, list[Figures]]) -> None:
    panels = {}
    for name, seeds in found.items():
        of = {key: np.array([seed[key] for seed in seeds]) for key in seeds[0]}
        _order(SETS[name], of)
        _mistakes(SETS[name], of)
        panels[SETS[name]] = {
            title: [(0, *_interval(of["none"]))]
            + [(count, *_interval(of[f"{order} {count}"])) for count in REVIEWS]
            for order, title in (("queue", "teach queue"), ("random", "random order"))
        }
    PLOT.write_text(curves.svg(panels, "reviews", "mean Jaccard"))


def _order(title: str, of: dict[str, np.ndarray]) -> None:
    rows = [[0, *[_said(of["none"])] * 2, "", ""]]
    for count in REVIEWS:
        queue, random = of[f"queue {count}"], of[f"random {count}"]
        twice = of.get(f"random {2 * count}")
        target = "" if twice is None else _said(queue - twice, "+")
        rows.append([count, _said(queue), _said(random), _said(queue - random, "+"), target])
    header = ["reviews", "queue", "random", "queue less random", "less random with twice as many"]
    report.table(f"{title}, by the number of reviews", header, rows)


def _mistakes(title: str, of: dict[str, np.ndarray]) -> None:
    right = of[f"queue {REVIEWS[-1]}"]
    figures = {
        "change in quality": _said(of["wrong"] - right, "+"),
        "after the second look": _said(of["mended"] - right, "+"),
        "wrong answers found": f"{of['found'].sum():.0f} of {of['mistakes'].sum():.0f}",
        "right labels doubted": f"{of['bothered'].sum():.0f} of {of['right'].sum():.0f}",
    }
    report.table(f"{title}, with one answer in ten wrong", ["", "measured"], figures.items())


def _interval(values: np.ndarray) -> tuple[float, float]:
    """The mean, and half of its 95% interval."""
    return float(values.mean()), float(stats.sem(values) * stats.t.ppf(0.975, len(values) - 1))


def _said(values: np.ndarray, sign: str = "") -> str:
    return "{:{sign}.3f} ± {:.3f}".format(*_interval(values), sign=sign)
