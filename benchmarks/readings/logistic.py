"""The plain peer for naming faults: a logistic regression a class, on each window's summary."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.readings.faults import Split
from ml_core.examples import BACKGROUND, Example
from ml_core.results import Verdict
from ml_core.tables.table import merge

STRIDE = 5


def fit(split: Split) -> Callable[[Example], list[frozenset[str]]]:
    """What it says of each window of a run: the classes over 0.5, or else `unknown`."""
    classes = np.array(sorted({name for e in split.training for name in e.labels} - {BACKGROUND}))

    def summaries(example: Example) -> np.ndarray:
        rows = merge(example.source.tables()).values
        windows = sliding_window_view(rows, split.window, axis=0)[::STRIDE]
        return np.hstack([windows.mean(axis=2), windows.std(axis=2)])

    taught = [summaries(example) for example in split.training]
    targets = [np.isin(classes, example.labels) for example in split.training]
    peer = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression(max_iter=2000)))
    peer.fit(np.concatenate(taught), np.repeat(targets, list(map(len, taught)), axis=0))
    return lambda example: [
        frozenset(classes[named].tolist() or [Verdict.UNKNOWN.value])
        for named in peer.predict(summaries(example)).astype(bool)
    ]
