"""Naming the faults in readings, and saying `unknown` of those never taught."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import plots, report, spread
from benchmarks.readings import faults, logistic
from benchmarks.readings.faults import Split, jaccard, predict, said
from benchmarks.timing import one_thread
from ml_core import decision, model
from ml_core.detector import Evidence
from ml_core.examples import Example
from ml_core.results import Prediction
from ml_core.stage import Variant
from ml_core.tables.table import US, Table, merge

SEEDS = range(3)
NOISE_ROWS = 3000
DEFAULT, PEER = "Harken", "logistic regression"
STAGES = {
    Variant.CALIBRATED: "Harken without its baseline",
    Variant.PUBLISHED: "published method",
    Variant.BACKGROUND_LOSS: "background loss",
    Variant.EVT: "EVT",
    Variant.DOC: "DOC",
    Variant.PLAIN: "plain",
}
PUBLISHED = {"published method": 0.84, "plain": 0.12}  # of unknown faults

Judge = Callable[[Example], list[frozenset[str]]]  # what is said of each window of a run


@one_thread()
def run(data: Path) -> None:
    _stages(faults.tennessee_eastman(data))
    _several_at_once(list(faults.hydraulic(data)))


def _stages(split: Split) -> None:
    """The published stages have no baseline beside them, so Harken's is left out of them."""
    noise = _noise(split)
    found: dict[str, list] = {name: [] for name in (DEFAULT, *STAGES.values())}
    for seed in SEEDS:
        for variant, name in STAGES.items():
            started = time.process_time()
            fitted = split.fit(variant=variant, seed=seed)
            spent = time.process_time() - started
            found[name].append([*_marks(_judge(fitted, baseline=False), split, noise), spent])
            if variant == Variant.CALIBRATED:
                found[DEFAULT].append([*_marks(_judge(fitted), split, noise), spent])
    started, peer = time.process_time(), logistic.fit(split)
    spent = time.process_time() - started
    found[PEER] = [[*_marks(peer, split, noise), spent]] * len(SEEDS)  # it draws nothing at random
    runs = {name: np.transpose(each) for name, each in found.items()}
    report.table(
        f"Tennessee Eastman (simulated): the mean and range of {len(SEEDS)} seeds",
        ["", "known", "unknown", "published unknown", "noise", "training, s"],
        (
            [
                name,
                spread.extent(known),
                spread.extent(unknown),
                PUBLISHED.get(name, ""),
                f"{noises.mean():.3f}",
                f"{spent.mean():.0f}",
            ]
            for name, (known, unknown, noises, spent) in runs.items()
        ),
    )
    panels = {
        title: {name: each[place] for name, each in runs.items()}
        for place, title in enumerate(("Known classes", "Unknown faults"))
    }
    plots.dots("openset", "Each output stage on known and unknown faults", panels, "mean Jaccard")


def _several_at_once(splits: list[Split]) -> None:
    found: dict[str, list] = {DEFAULT: [], PEER: []}
    for split in splits:
        for name, judge in ((DEFAULT, _judge(split.fit())), (PEER, logistic.fit(split))):
            by_run = [np.mean(_jaccards(judge, example)) for example in split.test]
            found[name].append([np.mean(by_run), np.mean(_jaccards(judge, _noise(split)))])
    (ours, _), (theirs, _) = runs = [np.transpose(each) for each in found.values()]
    gains = spread.paired(theirs, ours), ""
    report.table(
        f"Hydraulic rig, with up to four faults at once: {len(splits)} folds",
        ["", "Jaccard", "paired gain", "noise"],
        (
            [name, spread.said(known), gain, f"{noise.mean():.3f}"]
            for name, (known, noise), gain in zip(found, runs, gains, strict=True)
        ),
    )


def _judge(fitted: model.Model, baseline: bool = True) -> Judge:
    def judge(example: Example) -> list[frozenset[str]]:
        found = predict(fitted, example)
        return list(map(said, found if baseline else _without_baseline(fitted, found)))

    return judge


def _jaccards(judge: Judge, *examples: Example) -> list[float]:
    return [jaccard(answer, example) for example in examples for answer in judge(example)]


def _marks(judge: Judge, split: Split, noise: Example) -> list[float]:
    known, unknown = ([e for e in split.test if bool(e.labels) == it] for it in (True, False))
    return [np.mean(_jaccards(judge, *runs)) for runs in (known, unknown, [noise])]


def _without_baseline(fitted: model.Model, predictions: list[Prediction]) -> list[Prediction]:
    judged = [each for each in predictions if each.evidence]
    evidence = Evidence.gather([each.evidence for each in judged if each.evidence])
    alone = replace(evidence, deviation=0 * evidence.deviation)
    found = decision.decide(alone, fitted.costs, [(each.start, each.end) for each in judged])
    return found + [each for each in predictions if not each.evidence]


def _noise(split: Split) -> Example:
    """Uniform over each channel's range in training."""
    tables = [merge(example.source.tables()) for example in split.training]
    channels, step_us = tables[0].channels, int(np.median(np.diff(tables[0].times_us)))
    values = np.concatenate([table.columns(channels) for table in tables])
    shape = NOISE_ROWS, len(channels)
    noise = np.random.default_rng(0).uniform(np.nanmin(values, 0), np.nanmax(values, 0), shape)
    times_us = 1_800_000_000 * US + np.arange(NOISE_ROWS) * step_us
    return Example("noise", Table(times_us, channels, noise), "", (), "noise")
