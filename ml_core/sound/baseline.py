"""The default detector for healthy sound alone: the worst view of the machine's reference."""

from typing import Self

from ml_core.detector import Evidence, Job
from ml_core.sound import healthy
from ml_core.sound.detector import SoundDetector
from ml_core.sound.features import Batch
from ml_core.sound.training_set import TrainingSet


class Baseline(SoundDetector):
    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        return cls(healthy.learn(data, job))

    def score(self, machine: str, batch: Batch) -> Evidence:
        reference = self.machines[machine].reference(batch.seconds, batch.bandwidth_hz)
        return Evidence(reference.score(batch.profile))
