"""Simple scikit-learn peers, on each log-mel band's mean, spread and maximum over the clip."""

from copy import copy
from functools import cache
from pathlib import Path
from typing import Self

import librosa
import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ml_core.examples import NORMAL, Example
from ml_core.sound.reading import RATE_HZ, read


def summarise(examples: list[Example]) -> np.ndarray:
    return np.array([_summary(example.source) for example in examples])


@cache
def _summary(path: Path) -> np.ndarray:
    mels = librosa.feature.melspectrogram(
        y=read(path), sr=RATE_HZ, n_fft=1024, hop_length=512, n_mels=64
    )
    db = librosa.power_to_db(mels, top_db=None)
    return np.concatenate([db.mean(axis=1), db.std(axis=1), db.max(axis=1)])


class NearestNeighbour:
    """Distance to the machine's nearest healthy clip, over the 95th percentile among those."""

    def __init__(self, healthy: list[Example]) -> None:
        self.fitted = {}
        for machine in {example.machine for example in healthy}:
            rows = summarise([example for example in healthy if example.machine == machine])
            scaler = StandardScaler().fit(rows)
            index = NearestNeighbors(n_neighbors=1).fit(scaler.transform(rows))
            self.fitted[machine] = scaler, index, np.quantile(index.kneighbors()[0], 0.95)

    def score(self, example: Example) -> float:
        """Flagged above 1."""
        scaler, index, limit = self.fitted[example.machine]
        return float(index.kneighbors(scaler.transform(summarise([example])))[0].item() / limit)


class Summaries:
    """Of one split. Each classifier has the published settings, and flags a margin above 0."""

    def __init__(self, training: list[Example], test: list[Example]) -> None:
        self.rows = summarise(training + test)
        self.machines = np.array([example.machine for example in training + test])
        self.faulty = np.array([example.labels != (NORMAL,) for example in training])

    def by_machine(self) -> Self:
        """Less each machine's healthy mean, which the networks are given too."""
        centred, healthy = copy(self), np.flatnonzero(~self.faulty)
        means = pd.DataFrame(self.rows[healthy]).groupby(self.machines[healthy]).mean()
        centred.rows = self.rows - means.loc[self.machines].to_numpy()
        return centred

    def svm(self) -> np.ndarray:
        taught, asked = np.split(self.rows, [len(self.faulty)])
        svm = make_pipeline(StandardScaler(), SVC(C=10, gamma=0.01))
        return svm.fit(taught, self.faulty).decision_function(asked)

    def forest(self, seed: int) -> np.ndarray:
        taught, asked = np.split(self.rows, [len(self.faulty)])
        forest = RandomForestClassifier(200, max_depth=20, random_state=seed)
        return forest.fit(taught, self.faulty).predict_proba(asked)[:, 1] - 0.5
