"""The magnetic tiles, whose folds keep all photos of one tile together."""

import csv
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ml_core.examples import NORMAL, Example
from ml_core.photos.backbone import Backbone
from ml_core.photos.seeing import see

FOLDS = 3
CACHE = Path(tempfile.gettempdir()) / "harken-benchmark-features"


@dataclass(frozen=True)
class Tiles:
    examples: list[Example[Path]]  # every defect is of the one class `defect`
    faulty: np.ndarray
    folds: np.ndarray

    def training(self, fold: int, draw: int, ratio: int = 10) -> np.ndarray:
        """Places of the other folds' good photos, and of one defect for every `ratio` of them."""
        good, bad = (np.flatnonzero((self.folds != fold) & (self.faulty == it)) for it in (0, 1))
        random = np.random.default_rng(draw * FOLDS + fold)
        return np.concatenate([good, random.choice(bad, len(good) // ratio, replace=False)])

    def seen(self, place: int, backbone: Backbone) -> dict[str, np.ndarray]:
        example = self.examples[place]
        return see(example.source, backbone, CACHE)


def load(data: Path) -> Tiles:
    with (data / "magnetic-tile-folds.csv").open() as file:
        rows = list(csv.DictReader(file))
    faulty = np.array([row["label"] != NORMAL for row in rows])
    examples = [
        Example(name, data / "magnetic-tile" / name, "", ("defect" if bad else NORMAL,), name)
        for name, bad in zip((row["file"] for row in rows), faulty, strict=True)
    ]
    return Tiles(examples, faulty, np.array([int(row["fold"]) for row in rows]))


def rates(flagged: np.ndarray, faulty: np.ndarray) -> tuple[float, float, float]:
    """F1 with both classes weighted equally, the share of defects caught, and of false alarms."""
    caught, false = flagged[faulty].mean(), flagged[~faulty].mean()
    return 2 * caught / (1 + caught + false), caught, false
