"""Naming the faults in readings, and saying `unknown` of those never taught."""

import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import faults, report
from benchmarks.faults import Split, jaccard, predict, said
from benchmarks.timing import one_thread
from ml_core import decision, model
from ml_core.detector import Evidence
from ml_core.examples import NORMAL, RESERVED, Example
from ml_core.results import Prediction, Verdict
from ml_core.stage import Variant
from ml_core.tables.table import US, Table, merge

NOISE_ROWS = 3000


def run(data: Path) -> None:
    plant, rig = faults.tennessee_eastman(data), list(faults.hydraulic(data))
    with one_thread():
        variants(plant)
        multi_label(rig)
        left_out({"Tennessee Eastman": plant, "hydraulic, first fold": rig[0]})


def variants(split: Split) -> None:
    rows, noise = [], _noise(split)
    for variant in Variant:
        started = time.process_time()
        fitted = split.fit(variant=variant)
        trained = time.process_time()
        found = [predict(fitted, example) for example in split.test]
        speed = sum(map(len, found)) / (time.process_time() - trained)
        found.append(predict(fitted, noise))
        alone = [_without_baseline(fitted, each) for each in found]
        marks = [mark for each in (found, alone) for mark in _marks(each, split.test)]
        rows.append([variant.value, *marks, f"{trained - started:.0f}", f"{speed:.0f}"])
    header = ["known", "unknown", "noise"]
    header += [f"{each}, no baseline" for each in header]
    report.table("Tennessee Eastman", ["", *header, "training, s", "windows a second"], rows)


def multi_label(splits: list[Split]) -> None:
    marks, noise = [], []
    for split in splits:
        fitted = split.fit()
        noise += [each.verdict == Verdict.UNKNOWN for each in predict(fitted, _noise(split))]
        for example in split.test:
            found = predict(fitted, example)
            ((commonest, _count),) = Counter(map(said, found)).most_common(1)
            by_window = np.mean([jaccard(said(each), example) for each in found])
            marks.append(
                [by_window, jaccard(commonest, example), jaccard(said(found[-1]), example)]
            )
    header = ["every window", "commonest verdict", "last verdict", "noise unknown"]
    row = [*(f"{mark:.3f}" for mark in np.mean(marks, axis=0)), report.share(noise)]
    report.table("Hydraulic rig: mean Jaccard per run", header, [row])


def left_out(splits: dict[str, Split]) -> None:
    """Of the runs that have that fault alone, as any other that they have is rightly named."""
    rows = []
    for name, split in splits.items():
        for fault in sorted({label for e in split.training for label in e.labels} - RESERVED):
            rest = [example for example in split.training if fault not in example.labels]
            fitted = split._replace(training=rest).fit()
            unseen = [e for e in split.training + split.test if e.labels == (fault,)]
            verdicts = [each.verdict for example in unseen for each in predict(fitted, example)]
            outcomes = Verdict.UNKNOWN, Verdict.FAULT, Verdict.NORMAL
            rows.append(
                [name, fault, *(report.share([v == o for v in verdicts]) for o in outcomes)]
            )
    report.table("Each fault left out", ["", "fault", "unknown", "wrong name", NORMAL], rows)


def _marks(found: list[list[Prediction]], test: list[Example]) -> list[str]:
    """For known classes, unknown ones and noise, whose predictions come last."""
    known, unknown = [], []
    for predictions, example in zip(found[:-1], test, strict=True):
        marks = [jaccard(said(each), example) for each in predictions]
        (known if example.labels else unknown).extend(marks)
    noise = [each.verdict == Verdict.UNKNOWN for each in found[-1]]
    return [f"{np.mean(each):.3f}" for each in (known, unknown, noise)]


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
