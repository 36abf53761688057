"""Simple scikit-learn peers, on each log-mel band's mean, spread and maximum over the clip."""

import librosa
import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ml_core.examples import NORMAL, Example
from ml_core.sound.reading import RATE_HZ, read


def summarise(examples: list[Example]) -> np.ndarray:
    rows = []
    for example in examples:
        mels = librosa.feature.melspectrogram(
            y=read(example.source), sr=RATE_HZ, n_fft=1024, hop_length=512, n_mels=64
        )
        db = librosa.power_to_db(mels, top_db=None)
        rows.append(np.concatenate([db.mean(axis=1), db.std(axis=1), db.max(axis=1)]))
    return np.array(rows)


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


def svm_flags(training: list[Example], test: list[Example]) -> list[bool]:
    """One RBF machine for the plant, with the published C and gamma."""
    svm = make_pipeline(StandardScaler(), SVC(C=10, gamma=0.01))
    svm.fit(summarise(training), [example.labels != (NORMAL,) for example in training])
    return svm.predict(summarise(test)).tolist()
