"""Fitting, loading and using a model: the calls that the commands and the workers share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ml_core import decision, registry, storage
from ml_core.detector import Job, Progress
from ml_core.errors import Refusal
from ml_core.examples import RESERVED, Example, Span
from ml_core.language import gettext as _
from ml_core.packing import Packed
from ml_core.results import Explanation, Kind, Prediction, Verdict
from ml_core.sound import reading
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import Batch, hear
from ml_core.sound.training_set import gather


@dataclass(frozen=True)
class Model:
    method: str  # the detector's name in the registry
    detector: Baseline  # or a classifier, which is a baseline with more on top
    miss_cost: float
    seed: int
    dataset: str  # a hash of the sound and the labels that it learned from
    notes: list[str]  # what could not be learned, in plain sentences

    @property
    def machines(self) -> list[str]:
        return list(self.detector.machines)

    @property
    def faults(self) -> list[str]:
        return sorted(set(self.detector.classes) - RESERVED)

    def save(self, folder: Path) -> None:
        packed = self.detector.save()
        manifest = {
            "kind": Kind.SOUND,
            "method": self.method,
            "machines": self.machines,
            "faults": self.faults,
            "threshold": decision.THRESHOLD,
            "miss_cost": self.miss_cost,
            "seed": self.seed,
            "dataset": self.dataset,
            "notes": self.notes,
            "rate_hz": reading.RATE_HZ,
            "detector": packed.tree,
        }
        storage.write(folder, manifest, packed.arrays)

    def predict(self, machine: str, path: Path, span: Span | None = None) -> Iterator[Prediction]:
        """One prediction for each window of the file, or of a span of it."""
        self._require(machine)
        return (self.judge(machine, window) for window in reading.windows(path, span))

    def judge(self, machine: str, window: reading.Window) -> Prediction:
        if window.problem:
            return Prediction(*window.span, Verdict.NO_DATA, problem=window.problem)
        batch = hear(window).batch(self.detector.mel_rows(machine))
        evidence = self.detector.score(machine, batch)
        return decision.decide(evidence, self.miss_cost, [window.span])[0]

    def explain(
        self, machine: str, path: Path, span: Span | None = None, seed: int = 0
    ) -> Explanation:
        """Why the worst window of the file, or of a span of it, got its score."""
        self._require(machine)
        judged = ((self.judge(machine, window), window) for window in reading.windows(path, span))
        prediction, window = max(judged, key=lambda pair: pair[0].severity)
        if prediction.score is None:
            message = _("%(name)s: there is nothing to explain, because %(problem)s.")
            raise Refusal(message % {"name": path, "problem": prediction.problem})

        from ml_core.sound.explanation import explain  # shap takes seconds to import

        def score(batch: Batch) -> np.ndarray:
            return decision.scores(self.detector.score(machine, batch), self.miss_cost)

        healthy, mel_rows = self.detector.machines[machine], self.detector.mel_rows(machine)
        return explain(window, prediction, score, healthy, mel_rows=mel_rows, seed=seed)

    def _require(self, machine: str) -> None:
        if machine not in self.detector.machines:
            message = _('This model does not know the machine "%(machine)s"; it knows %(known)s.')
            known = ", ".join(f'"{name}"' for name in self.machines)
            raise Refusal(message % {"machine": machine, "known": known})


def fit(
    examples: Sequence[Example],
    *,
    method: str = "auto",
    miss_cost: float = 10.0,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> Model:
    """A baseline for each machine, and a classifier too if there are labels other than normal."""
    registry.choose(method, labelled=True)  # refuse a wrong name before reading anything
    if not 0 < miss_cost < math.inf:
        raise Refusal(_("The cost of a miss must be a number above zero."))
    job = Job(seed, device)
    job = replace(job, progress=progress or job.progress)
    data = gather(examples, job.part(0, 0.1))
    name = registry.choose(method, labelled=bool(data.labelled))
    if method not in ("auto", name):
        job.notes.append(_("Every clip is labelled normal, so only baselines were learned."))
    detector = registry.detector(name).fit(data, job.part(0.1, 1))
    job.progress(1, _("Done"))
    return Model(name, detector, miss_cost, seed, data.digest(), job.notes)


def load(folder: Path, device: str = "auto") -> Model:
    with storage.opened(folder) as (manifest, arrays):
        packed = Packed(manifest["detector"], arrays)
        return Model(
            method=manifest["method"],
            detector=registry.detector(manifest["method"]).load(packed, device),
            miss_cost=float(manifest["miss_cost"]),
            seed=manifest["seed"],
            dataset=manifest["dataset"],
            notes=manifest["notes"],
        )


def warm_up(explain: bool, device: str = "auto") -> None:
    """Pay for imports, compilation and first calls now, so that the first real job is fast."""
    from ml_core import devices
    from ml_core.sound.classifier import Classifier, CnnTransformer

    noise = np.random.default_rng(0).random(10 * reading.RATE_HZ, np.float32)
    batch = hear(reading.as_window(noise)).batch(Classifier.PRESET.mel_rows)
    network = CnnTransformer(Classifier.PRESET, machines=1, classes=2)
    network.on(devices.resolve(device)).eval().logits(batch.mels, machine=0)
    if explain:
        from ml_core import shapley

        shapley.attribute(lambda masks: masks.mean(axis=(1, 2)), (2, 2), evaluations=8, seed=0)
