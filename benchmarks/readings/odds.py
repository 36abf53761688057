"""SOM-UMAP-DAGMM on the two tables that DAGMM is published on, one row to a verdict."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from pyod.models.base import BaseDetector
from sklearn.preprocessing import StandardScaler

from benchmarks import plots, report, spread
from benchmarks.readings.outliers import PEERS
from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.tables.files import TableFile

TABLES = ("Arrhythmia", "Thyroid")
SPLITS = range(10)  # each fitted with a seed of its own
OURS = {
    "Harken's default": "auto",
    "SOM-UMAP-DAGMM": "som-umap-dagmm",
    "UMAP-DAGMM": "umap-dagmm",
    "DAGMM": "dagmm",
}
PUBLISHED = {"DAGMM": "0.498, 0.478", "UMAP-DAGMM": "0.13 and 0.17 more", "SOM-UMAP-DAGMM": "best"}
GAINS = (("DAGMM", "UMAP-DAGMM"), ("UMAP-DAGMM", "SOM-UMAP-DAGMM"))

Method = Callable[[pd.DataFrame, pd.DataFrame, int], np.ndarray]


def run(data: Path) -> None:
    methods = {name: partial(_harken, method) for name, method in OURS.items()}
    methods |= {name: partial(_pyod, build) for name, build in PEERS.items()}
    found = {}
    for title in TABLES:
        table = pd.read_csv(data / "odds" / f"{title.lower()}.csv")
        found[title] = {
            name: [_f1(method, table, split) for split in SPLITS]
            for name, method in methods.items()
        }
    report.table(
        f"F1 over {len(SPLITS)} splits",
        ["", *TABLES, "published"],
        (
            [name, *(spread.said(f1[name]) for f1 in found.values()), PUBLISHED.get(name, "")]
            for name in methods
        ),
    )
    report.table(
        "Gains in F1, paired by split",
        ["", *TABLES],
        (
            [f"{new} over {old}", *(spread.paired(f1[old], f1[new]) for f1 in found.values())]
            for old, new in (*GAINS, *((peer, next(iter(OURS))) for peer in PEERS))
        ),
    )
    plots.dots("dagmm", "F1 of each method on the two tables", found, "F1")


def _f1(method: Method, table: pd.DataFrame, split: int) -> float:
    """With as many flags as anomalies, precision, recall and F1 are all the same."""
    normal = np.random.default_rng(split).permutation(table.index[table.anomaly == 0])
    learned = table.index.isin(normal[: len(normal) // 2])
    readings, truth = table.drop(columns="anomaly"), table.anomaly[~learned].to_numpy()
    scores = method(readings[learned], readings[~learned], split)
    return float(truth[np.argsort(-scores)[: truth.sum()]].mean())


def _harken(method: str, training: pd.DataFrame, test: pd.DataFrame, seed: int) -> np.ndarray:
    with TemporaryDirectory() as folder:
        healthy, asked, saved = (Path(folder, name) for name in ("a.csv", "b.csv", "model"))
        training.to_csv(healthy, index=False)
        test.to_csv(asked, index=False)
        examples = [Example(healthy.name, TableFile(healthy), "", (NORMAL,), healthy.name)]
        model.fit(examples, kind="sensors", method=method, window=1, seed=seed).save(saved)
        return np.array([each.severity for each in model.load(saved).predict("", TableFile(asked))])


def _pyod(
    build: Callable[[int], BaseDetector], training: pd.DataFrame, test: pd.DataFrame, seed: int
) -> np.ndarray:
    scaler = StandardScaler().fit(training)
    return build(seed).fit(scaler.transform(training)).decision_function(scaler.transform(test))
