"""A model of photos: from a file to its prediction and its explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ml_core import decision, devices, registry
from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import INSTANT, Example, Span
from ml_core.language import gettext as _
from ml_core.model import Model, Recipe
from ml_core.photos import backbone, reading, weights
from ml_core.photos.baseline import Baseline, Maps
from ml_core.photos.seeing import Unusable, see
from ml_core.photos.training_set import gather
from ml_core.results import Explanation, Kind, Prediction, Verdict


@dataclass(frozen=True)
class PhotoModel(Model[Path]):
    kind = Kind.PHOTO

    detector: Baseline  # or a classifier, which is a baseline with more on top

    @classmethod
    def fit(cls, examples: Sequence[Example[Path]], recipe: Recipe, job: Job) -> Self:
        """A baseline for each machine, and a classifier too if any label is not normal."""
        data = gather(examples, job.part(0, 0.02))
        name = "cost-sensitive" if recipe.method == "auto" else recipe.method
        if not data.labelled:
            name = "baseline"
        if recipe.method not in ("auto", name):
            job.notes.append(_("Every photo is labelled normal, so only baselines were learned."))
        detector = registry.detector(cls.kind, name).fit(data, job.part(0.02, 1))
        return cls(name, detector, job.costs, job.seed, data.digest(), job.notes)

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
            message = _("%(name)s: there is nothing to explain, because %(problem)s.")
            raise Refusal(message % {"name": source, "problem": photo.problem})

        from ml_core.photos.explanation import explain  # shap takes seconds to import

        maps = self.detector.look(machine, photo.pixels, self.detector.backbone.grid(photo.pixels))
        prediction = self.judge(machine, maps)
        return explain(photo, maps, prediction, self.detector, machine, self.costs, seed)
