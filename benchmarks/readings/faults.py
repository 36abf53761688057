"""The two sets of labelled readings, and how verdicts on them are marked."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ml_core import folders, model
from ml_core.costs import Costs
from ml_core.examples import Example
from ml_core.results import Prediction, Verdict
from ml_core.tables.files import TableFile


class Split(NamedTuple):
    training: list[Example]
    test: list[Example]  # those with no labels are of faults that training does not hold
    window: int

    def fit(self, miss_cost: float = 1, **choices: Any) -> model.Model:
        costs, window = Costs(miss_cost), self.window
        return model.fit(self.training, kind="sensors", window=window, costs=costs, **choices)


def tennessee_eastman(data: Path) -> Split:
    training, known, unknown = (
        _examples(data / "tennessee-eastman" / part)
        for part in ("train", "test-known", "test-unknown")
    )
    return Split(training, known + unknown, window=20)


def hydraulic(data: Path) -> Iterator[Split]:
    folds = pd.read_csv(data / "hydraulic-folds.csv", index_col="file").fold
    runs = _examples(data / "hydraulic")
    for fold in sorted(set(folds)):
        training, test = ([e for e in runs if (folds[e.id] == fold) == held] for held in (0, 1))
        yield Split(training, test, window=60)


def predict(fitted: model.Model, example: Example) -> list[Prediction]:
    return list(fitted.predict(example.machine, example.source))


def said(prediction: Prediction) -> frozenset[str]:
    return frozenset(prediction.faults or [prediction.verdict.value])


def jaccard(answer: frozenset[str], example: Example) -> float:
    truth = set(example.labels or [Verdict.UNKNOWN.value])
    return len(answer & truth) / len(answer | truth)


def _examples(folder: Path) -> list[Example]:
    return [replace(each, source=TableFile(each.source)) for each in folders.scan(folder)]
