"""PyOD's detectors with their default settings, on standardised rows."""

from collections.abc import Callable

from pyod.models.auto_encoder import AutoEncoder
from pyod.models.base import BaseDetector
from pyod.models.iforest import IForest
from pyod.models.knn import KNN

PEERS: dict[str, Callable[[int], BaseDetector]] = {  # given a seed
    "PyOD isolation forest": lambda seed: IForest(random_state=seed),
    "PyOD kNN": lambda seed: KNN(),
    "PyOD autoencoder": lambda seed: AutoEncoder(random_state=seed, verbose=0),
}
