"""A model of photos: from a file to its prediction and its explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ml_core import decision, devices
from ml_core.detector import Job
from ml_core.examples import INSTANT, Example, Span
from ml_core.model import Model, Recipe, nothing_to_explain
from ml_core.photos import backbone, reading, training_set, weights
from ml_core.photos.detector import Maps, PhotoDetector
from ml_core.photos.seeing import Unusable, see
from ml_core.photos.training_set import TrainingSet
from ml_core.results import Explanation, Kind, Prediction, Verdict


@dataclass(frozen=True)
class PhotoModel(Model[Path]):
    kind = Kind.PHOTO
    CLASSIFIER, GATHERING = "cost-sensitive", 0.02

    detector: PhotoDetector

    @classmethod
    def gather(
        cls, examples: Sequence[Example[Path]], recipe: Recipe, job: Job, with_labels: bool
    ) -> TrainingSet:
        data = training_set.gather(examples, job)  # all, as a photo given both ways is not good
        return data if with_labels else data.good_alone()

    @classmethod
    def warm_up(cls, device: str) -> None:
        """It downloads nothing: a worker must start at once, with or without the weights."""
        if weights.at_hand():
            network = backbone.load(weights.DEFAULT, devices.resolve(device))
            network.features(np.zeros((8, 8, 3), np.uint8))

    def preprocessing(self) -> dict[str, Any]:
        return {"backbone": weights.BACKBONES[self.detector.BACKBONE].repository}

    def predict(self, machine: str, source: Path, span: Span | None = None) -> Iterator[Prediction]:
        self.require(machine)
        try:
            seen = see(source, self.detector.backbone, self.cache)
        except Unusable as problem:
            return iter([Prediction(*INSTANT, Verdict.NO_DATA, problem=str(problem))])
        maps = self.detector.maps(machine, seen["features"], seen["colours"])
        return iter([self.judge(machine, maps)])

    def judge(self, machine: str, maps: Maps) -> Prediction:
        return decision.decide(self.detector.score(machine, maps), self.costs, [INSTANT])[0]

    def explain(
        self, machine: str, source: Path, span: Span | None = None, seed: int = 0
    ) -> Explanation:
        self.require(machine)
        photo = reading.read(source, backbone.LONGEST_PX)
        if photo.problem:
            raise nothing_to_explain(source, photo.problem)

        from ml_core.photos.explanation import explain  # shap takes seconds to import

        maps = self.detector.look(machine, photo.pixels, self.detector.backbone.grid(photo.pixels))
        prediction = self.judge(machine, maps)
        return explain(photo, maps, prediction, self.detector, machine, self.costs, seed)
