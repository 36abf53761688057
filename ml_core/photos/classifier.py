"""The detectors that learn from labels: a small head for each machine, on top of its baseline."""

from typing import ClassVar

import numpy as np

from ml_core.detector import Job
from ml_core.photos import teaching
from ml_core.photos.baseline import Baseline
from ml_core.photos.jury import Jury
from ml_core.photos.training import BY_PATCH, PUBLISHED, Preset
from ml_core.photos.training_set import Album


class Classifier(Baseline):
    PRESET: ClassVar[Preset] = BY_PATCH

    @classmethod
    def teach(cls, album: Album, hints: np.ndarray, job: Job) -> Jury | None:
        return None if album.good.all() else teaching.teach(album, hints, cls.PRESET, job)


class PublishedClassifier(Classifier):
    """VGG16's frozen convolutions and one dense layer (Jeong et al. 2021)."""

    BACKBONE, PRESET = "vgg16", PUBLISHED
