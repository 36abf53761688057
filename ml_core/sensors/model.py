"""A model of sensor readings: from a table to its predictions and its explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ml_core import decision
from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example, Span
from ml_core.language import gettext as _
from ml_core.model import Model, Recipe
from ml_core.results import Explanation, Kind, Prediction
from ml_core.sensors import grid, verdicts
from ml_core.sensors.detector import SensorDetector, TrainingSet
from ml_core.sensors.grid import Grid
from ml_core.sensors.pace import Pace
from ml_core.sensors.profile import Profile, Windows
from ml_core.tables.table import US, Readings, Table


@dataclass(frozen=True)
class SensorModel(Model[Readings]):
    kind = Kind.SENSORS
    CLASSIFIER, GATHERING = "open-set", 0.3

    detector: SensorDetector

    @classmethod
    def gather(
        cls, examples: Sequence[Example[Readings]], recipe: Recipe, job: Job, with_labels: bool
    ) -> TrainingSet:
        from ml_core.sensors.training_set import gather  # scoring needs none of what it imports

        return gather([e for e in examples if with_labels or e.labels == (NORMAL,)], recipe, job)

    @classmethod
    def warm_up(cls, device: str) -> None:
        noise = np.random.default_rng(0).random((grid.MIN_ROWS, 2))
        table = Table(np.arange(len(noise)) * US, ("a", "b"), noise)
        list(cls.fit([Example("", table, "", (NORMAL,), "")], Recipe(), Job()).predict("", table))

    def preprocessing(self) -> dict[str, Any]:
        return {
            "grids": {
                machine: {"channels": each.channels, "step_s": each.step_s, "window": each.window}
                for machine, each in self.detector.machines.items()
            }
        }

    def profile(self, machine: str) -> Profile:
        self.require(machine)
        return self.detector.machines[machine]

    def pace(self, machine: str) -> Pace:
        return self.profile(machine).pace

    def predict(
        self, machine: str, source: Readings, span: Span | None = None
    ) -> Iterator[Prediction]:
        """The verdicts that end within the span. It reads as far back as they need."""
        self.require(machine)
        return (prediction for prediction, _piece in self._judged(machine, source, span))

    def explain(
        self, machine: str, source: Readings, span: Span | None = None, seed: int = 0
    ) -> Explanation:
        profile = self.profile(machine)
        judged = self._judged(machine, source, span)
        worst, piece = max(judged, key=lambda pair: pair[0].severity, default=(None, None))
        if worst is None or piece is None or worst.score is None:
            problem = worst.problem if worst else _("There are no readings")
            message = _("%(name)s: there is nothing to explain. %(problem)s.")
            name = machine if isinstance(source, Table) else source
            raise Refusal(message % {"name": name, "problem": problem})

        from ml_core.sensors.explanation import explain  # shap takes seconds to import

        def score(windows: Windows) -> np.ndarray:
            return decision.scores(self.detector.score(machine, windows), self.costs)

        upto = piece[: int(np.flatnonzero(piece.last_s == worst.end)[0]) + 1]
        return explain(profile, upto, worst, score, partial(self.detector.log_odds, machine), seed)

    def _judged(
        self, machine: str, source: Readings, span: Span | None
    ) -> Iterator[tuple[Prediction, Grid]]:
        profile, (first, last) = self.profile(machine), span or (-np.inf, np.inf)
        for number, (piece, ends) in enumerate(verdicts.pieces(profile, source, span)):
            if profile.whole and not number:  # readings shorter than a window still get a verdict
                ends = ends[ends >= min(profile.window - 1, ends[-1])]
            ends = ends[(piece.last_s[ends] >= first) & (piece.last_s[ends] <= last)]
            if len(ends):
                assessed = profile.assess(piece)
                found = verdicts.judge(self.detector, machine, piece, assessed, ends, self.costs)
                yield from ((prediction, piece) for prediction in found)
