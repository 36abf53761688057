"""The detectors that learn from labels: a small head for each machine, on top of its baseline."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ml_core.detector import Evidence, Job
from ml_core.photos import teaching
from ml_core.photos.detector import Maps, PhotoDetector
from ml_core.photos.jury import Jury
from ml_core.photos.training import BY_PATCH, PUBLISHED, Preset
from ml_core.photos.training_set import Album


@dataclass(frozen=True)
class Classifier(PhotoDetector):
    LEARNS_LABELS = True
    PRESET: ClassVar[Preset] = BY_PATCH

    juries: dict[str, Jury]  # by machine; one with no labels gets its baseline's scores, exactly

    @classmethod
    def learn(cls, album: Album, hints: np.ndarray, job: Job) -> Jury | None:
        return None if album.good.all() else teaching.teach(album, hints, cls.PRESET, job)

    def cells(self, machine: str, features: np.ndarray, hints: np.ndarray) -> np.ndarray:
        jury = self.juries.get(machine)
        return jury.cells(features, hints) if jury else super().cells(machine, features, hints)

    def score(self, machine: str, batch: Maps) -> Evidence:
        deviation, jury = self.deviation(machine, batch), self.juries.get(machine)
        return jury.evidence(deviation, batch.cells) if jury else Evidence(deviation)

    def log_odds(self, machine: str, batch: Maps) -> dict[str, np.ndarray]:
        return self.juries[machine].log_odds(batch.cells)

    @property
    def classes(self) -> list[str]:
        return sorted({name for each in self.juries.values() for name in each.stage.outputs[1:]})


class PublishedClassifier(Classifier):
    """VGG16's frozen convolutions and one dense layer (Jeong et al. 2021)."""

    BACKBONE, PRESET = "vgg16", PUBLISHED
