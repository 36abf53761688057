"""The detector that needs good photos alone: distances to normal patches."""

from typing import Self

from ml_core.detector import Evidence, Job
from ml_core.photos.detector import Maps, PhotoDetector
from ml_core.photos.training_set import TrainingSet


class Baseline(PhotoDetector):
    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        identity, machines, _nothing = cls.study(data, job)
        return cls(identity, machines, device=job.device)

    def score(self, machine: str, batch: Maps) -> Evidence:
        return Evidence(self.deviation(machine, batch))
