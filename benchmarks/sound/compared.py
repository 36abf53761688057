"""The published comparison of classifiers of sound, on the same folds."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from benchmarks import plots, report, spread
from benchmarks.sound import clips, networks, plain
from ml_core import decision, model
from ml_core.costs import Costs
from ml_core.examples import NORMAL, Example
from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import COMPACT

SEEDS = range(3)
DEFAULT, HYBRID = "Harken", "hybrid alone"
NETWORKS = {
    HYBRID: CnnTransformer,
    "CNN alone": networks.CnnAlone,
    "Transformer alone": networks.TransformerAlone,
    "LSTM": networks.Lstm,
}
PUBLISHED = {
    HYBRID: 0.985,
    "CNN alone": 0.938,
    "Transformer alone": 0.926,
    "LSTM": 0.945,
    "random forest": 0.912,
    "SVM": 0.886,
}
MEASURES = ("accuracy", "AUC", "MCC", "healthy flagged", "faults caught")


def run(data: Path) -> None:
    runs = defaultdict(list)
    for number, (training, test) in enumerate(clips.mimii_folds(data), 1):
        faulty = np.array([example.labels != (NORMAL,) for example in test])
        for name, margins in _margins(training, test):
            runs[name].append(measures(margins, faulty))
        print(f"fold {number} is done", file=sys.stderr)
    # (fold, seed, measure)
    found = {name: np.reshape(each, (-1, len(SEEDS), len(MEASURES))) for name, each in runs.items()}
    # Seeds repeat a fold's clips, so only the folds count as samples.
    accuracy = {name: each[..., 0].mean(axis=1) for name, each in found.items()}
    report.table(
        f"The mean of {len(accuracy[DEFAULT])} folds and {len(SEEDS)} seeds",
        ["", "accuracy", "published", "by seed", *MEASURES[1:]],
        (
            [
                name,
                spread.said(accuracy[name]),
                PUBLISHED.get(name, ""),
                ", ".join(f"{seed:.3f}" for seed in each[..., 0].mean(axis=0)),
                *said(each.mean(axis=(0, 1)))[1:],
            ]
            for name, each in found.items()
        ),
    )
    report.table(
        "Gains in accuracy, paired by fold",
        ["over", "of Harken", "of the hybrid alone", "the hybrid's published gain"],
        (
            [
                name,
                spread.paired(own, accuracy[DEFAULT]),
                spread.paired(own, accuracy[HYBRID]) if name != HYBRID else "",
                f"{gain:+.3f}" if (gain := PUBLISHED[HYBRID] - PUBLISHED.get(name, 1)) > 0 else "",
            ]
            for name, own in accuracy.items()
            if name != DEFAULT
        ),
    )
    auc = {name: each[..., 1].mean(axis=1) for name, each in found.items()}
    plots.dots("sound", "Accuracy and AUC of each method", {"Accuracy": accuracy, "AUC": auc}, "")


def measures(margins: np.ndarray, faulty: np.ndarray) -> list[float]:
    """A clip is flagged where its margin is above 0."""
    flagged = margins > 0
    return [
        np.mean(flagged == faulty),
        roc_auc_score(faulty, margins),
        matthews_corrcoef(faulty, flagged),
        flagged[~faulty].mean(),
        flagged[faulty].mean(),
    ]


def said(measured: np.ndarray) -> list[str]:
    return [*(f"{each:.3f}" for each in measured[:3]), *(f"{each:.1%}" for each in measured[3:])]


def _margins(training: list[Example], test: list[Example]) -> Iterator[tuple[str, np.ndarray]]:
    fold, summaries = networks.Fold(training, test, COMPACT), plain.Summaries(training, test)
    for seed in SEEDS:
        fitted = model.fit(training, costs=Costs(1), types=clips.types(training), seed=seed)
        scores = [clips.predict(fitted, example).score or 0 for example in test]
        yield DEFAULT, np.array(scores) - decision.THRESHOLD
        yield from ((name, fold.margins(build, seed)) for name, build in NETWORKS.items())
        yield "random forest", summaries.forest(seed)
        yield "SVM", summaries.svm()
        yield "random forest, by machine", summaries.by_machine().forest(seed)
        yield "SVM, by machine", summaries.by_machine().svm()
