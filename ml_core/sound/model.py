"""A model of sound: from a file to its predictions and its explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np

from ml_core import decision
from ml_core.detector import Job
from ml_core.examples import Example, Span
from ml_core.model import Model, Recipe, nothing_to_explain
from ml_core.results import Explanation, Kind, Prediction, Verdict
from ml_core.sound import reading, training_set
from ml_core.sound.detector import SoundDetector
from ml_core.sound.features import Batch, hear
from ml_core.sound.training_set import TrainingSet

WINDOWS_AT_ONCE = 32


@dataclass(frozen=True)
class SoundModel(Model[Path]):
    kind = Kind.SOUND
    CLASSIFIER, GATHERING = "cnn-transformer", 0.1

    detector: SoundDetector

    @classmethod
    def gather(
        cls, examples: Sequence[Example[Path]], recipe: Recipe, job: Job, with_labels: bool
    ) -> TrainingSet:
        data = training_set.gather(examples, job)  # all, as a clip given both ways is not healthy
        return data if with_labels else TrainingSet(data.healthy, {})

    @classmethod
    def warm_up(cls, device: str) -> None:
        from ml_core import devices
        from ml_core.sound.classifier import Classifier
        from ml_core.sound.network import CnnTransformer

        batch = hear(reading.noise()).batch(Classifier.PRESET.mel_rows)
        network = CnnTransformer(Classifier.PRESET, machines=1, classes=2)
        network.on(devices.resolve(device)).eval().logits(batch.mels, machine=0)

    def preprocessing(self) -> dict[str, Any]:
        return {"rate_hz": reading.RATE_HZ}

    def predict(self, machine: str, source: Path, span: Span | None = None) -> Iterator[Prediction]:
        self.require(machine)
        return (self.judge(machine, window) for window in reading.windows(source, span))

    def predict_each(self, sources: Sequence[tuple[str, Path]]) -> Iterator[list[Prediction]]:
        judged = groupby(self._judge_together(sources), key=lambda pair: pair[0])
        return ([prediction for _place, prediction in own] for _place, own in judged)

    def _judge_together(
        self, sources: Sequence[tuple[str, Path]]
    ) -> Iterator[tuple[int, Prediction]]:
        """Each window's prediction, with the place of its source."""
        for machine, _source in sources:
            self.require(machine)
        windows = (
            (place, machine, window)
            for place, (machine, source) in enumerate(sources)
            for window in reading.windows(source)
        )
        while some := list(islice(windows, WINDOWS_AT_ONCE)):
            heard = [(m, self._hear(m, window)) for _place, m, window in some if not window.problem]
            batches = iter(self.detector.together(heard))
            for place, machine, window in some:
                yield place, self.judge(machine, window, None if window.problem else next(batches))

    def judge(self, machine: str, window: reading.Window, heard: Batch | None = None) -> Prediction:
        if window.problem:
            return Prediction(*window.span, Verdict.NO_DATA, problem=window.problem)
        evidence = self.detector.score(machine, heard or self._hear(machine, window))
        return decision.decide(evidence, self.costs, [window.span])[0]

    def _hear(self, machine: str, window: reading.Window) -> Batch:
        return hear(window).batch(self.detector.mel_rows(machine))

    def explain(
        self, machine: str, source: Path, span: Span | None = None, seed: int = 0
    ) -> Explanation:
        self.require(machine)
        judged = ((self.judge(machine, window), window) for window in reading.windows(source, span))
        prediction, window = max(judged, key=lambda pair: pair[0].severity)
        if prediction.score is None:
            raise nothing_to_explain(source, prediction.problem)

        from ml_core.sound.explanation import explain  # shap takes seconds to import

        def score(batch: Batch) -> np.ndarray:
            return decision.scores(self.detector.score(machine, batch), self.costs)

        healthy, mel_rows = self.detector.machines[machine], self.detector.mel_rows(machine)
        naming = self.detector.naming(machine, self._hear(machine, window))
        return explain(window, prediction, score, naming, healthy, mel_rows=mel_rows, seed=seed)
