"""SOM-UMAP-DAGMM on the two tables that DAGMM is published on, one row to a verdict."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

from benchmarks import report
from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.tables.files import TableFile

TABLES = ("arrhythmia", "thyroid")
SPLITS = range(3)  # the protocol's, all fitted with seed 0
OTHER_SPLITS = range(3, 13)  # each fitted with a seed of its own


def run(data: Path) -> None:
    tables = [pd.read_csv(data / "odds" / f"{name}.csv") for name in TABLES]
    methods = {m: partial(_harken, m) for m in ("som-umap-dagmm", "umap-dagmm", "dagmm")}
    rows = []
    for name, method in (methods | {"isolation forest": _forest}).items():
        usual, others = [], []
        for table in tables:
            usual.append(f"{np.mean([_f1(method, table, split, 0) for split in SPLITS]):.3f}")
            found = [_f1(method, table, split, split) for split in OTHER_SPLITS]
            others.append(f"{np.mean(found):.3f} (lowest {min(found):.3f})")
        rows.append([name, *usual, *others])
    header = ["", *TABLES, *(f"{name}, {len(OTHER_SPLITS)} more splits" for name in TABLES)]
    report.table("ODDS: F1, flagging as many rows as there are anomalies", header, rows)


def _f1(method, table: pd.DataFrame, split: int, seed: int) -> float:
    """With as many flags as anomalies, precision, recall and F1 are all the same."""
    normal = np.random.default_rng(split).permutation(table.index[table.anomaly == 0])
    learned = table.index.isin(normal[: len(normal) // 2])
    readings, truth = table.drop(columns="anomaly"), table.anomaly[~learned].to_numpy()
    scores = method(readings[learned], readings[~learned], seed)
    return float(truth[np.argsort(-scores)[: truth.sum()]].mean())


def _harken(method: str, training: pd.DataFrame, test: pd.DataFrame, seed: int) -> np.ndarray:
    with TemporaryDirectory() as folder:
        healthy, asked, saved = (Path(folder, name) for name in ("a.csv", "b.csv", "model"))
        training.to_csv(healthy, index=False)
        test.to_csv(asked, index=False)
        examples = [Example(healthy.name, TableFile(healthy), "", (NORMAL,), healthy.name)]
        model.fit(examples, kind="sensors", method=method, window=1, seed=seed).save(saved)
        return np.array([each.severity for each in model.load(saved).predict("", TableFile(asked))])


def _forest(training: pd.DataFrame, test: pd.DataFrame, seed: int) -> np.ndarray:
    return -IsolationForest(random_state=seed).fit(training).score_samples(test)
