"""What answers are worth: the teach queue against random order, and wrong answers."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import plots, report, scratch, spread

SEEDS = range(10)  # the queue's rule was developed on seeds from 100 on
REVIEWS = (10, 20, 40)
SETS = {"mimii": "MIMII", "hydraulic": "Hydraulic rig"}

Figures = dict[str, float]  # of one seed


def run(data: Path) -> None:
    show({name: measure(data, name, SEEDS) for name in SETS})


def measure(data: Path, name: str, seeds: range) -> list[Figures]:
    with tempfile.TemporaryDirectory() as folder:
        work = "benchmarks.answers.answering:study", data, name, Path(folder), seeds, REVIEWS
        return scratch.call(Path(folder), *work)


def show(found: dict[str, list[Figures]]) -> None:
    panels = {}
    for name, seeds in found.items():
        of = {key: np.array([seed[key] for seed in seeds]) for key in seeds[0]}
        _order(SETS[name], of)
        _mistakes(SETS[name], of)
        panels[SETS[name]] = {
            title: {0: of["none"]} | {count: of[f"{order} {count}"] for count in REVIEWS}
            for order, title in (("queue", "teach queue"), ("random", "random order"))
        }
    plots.curves("teaching", "Quality against reviews", panels, "reviews", "mean Jaccard")


def _order(title: str, of: dict[str, np.ndarray]) -> None:
    rows = [[0, *[spread.said(of["none"])] * 2, "", ""]]
    for count in REVIEWS:
        queue, random = of[f"queue {count}"], of[f"random {count}"]
        twice = of.get(f"random {2 * count}")
        target = "" if twice is None else spread.said(queue - twice, "+")
        rows.append(
            [
                count,
                spread.said(queue),
                spread.said(random),
                spread.said(queue - random, "+"),
                target,
            ]
        )
    header = ["reviews", "queue", "random", "queue less random", "less random with twice as many"]
    report.table(f"{title}, by the number of reviews", header, rows)


def _mistakes(title: str, of: dict[str, np.ndarray]) -> None:
    right = of[f"queue {REVIEWS[-1]}"]
    figures = {
        "change in quality": spread.said(of["wrong"] - right, "+"),
        "after the second look": spread.said(of["mended"] - right, "+"),
        "wrong answers found": f"{of['found'].sum():.0f} of {of['mistakes'].sum():.0f}",
        "right labels doubted": f"{of['bothered'].sum():.0f} of {of['right'].sum():.0f}",
    }
    report.table(f"{title}, with one answer in ten wrong", ["", "measured"], figures.items())
