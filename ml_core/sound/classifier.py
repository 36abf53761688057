"""The detector that learns from labels: the CNN-Transformer and its linear path, on a baseline."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ml_core import devices, holdout
from ml_core.detector import Evidence, Job
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL
from ml_core.language import gettext as _
from ml_core.packing import Packed
from ml_core.sound import training
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import Batch
from ml_core.sound.lessons import Lessons, prepare
from ml_core.sound.likeness import Likeness, spectra_of
from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import COMPACT, FULL_SIZE, Preset
from ml_core.sound.training_set import TrainingSet

CALIBRATION_FOLDS = 3
# Log odds of a class = these weights times (the network's logit, the likeness, 1).
PRIOR_WEIGHTS = np.array([0.4, 12.0, -7.0])
PRIOR_DOUBT = np.array([0.4, 4.0, 2.0])
SURE_LOGIT = 4.0  # a network is overconfident on sound that it has never met


@dataclass(frozen=True)
class Classifier(Baseline):
    """Machines with no labels of their own are left to their baselines, exactly."""

    PRESET: ClassVar[Preset] = COMPACT

    preset: Preset
    outputs: tuple[str, ...]  # the network's classes, `normal` first
    likenesses: dict[str, list[Likeness]]  # by machine, in the order that the network numbers them
    arrays: dict[str, np.ndarray]  # the network's
    weights: np.ndarray
    healthy_odds: np.ndarray  # the log odds of a fault that held-out healthy windows got
    device: str = "auto"

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        devices.resolve(job.device)
        baseline = Baseline.fit(data, job.part(0, 0.1))
        lessons = prepare(data, baseline, cls.PRESET.mel_rows, job.part(0.1, 0.15))
        if lessons.labelled_episodes() >= holdout.MIN_EPISODES:
            weights, healthy_odds = cls._calibrate(lessons, job.part(0.15, 0.75))
            job = job.part(0.75, 1)
        else:
            note = _("With fewer than %(least)d labelled episodes, fault names are provisional.")
            job.notes.append(note % {"least": holdout.MIN_EPISODES})
            weights, healthy_odds, job = PRIOR_WEIGHTS, np.empty(0), job.part(0.15, 1)
        arrays = training.train(lessons, cls.PRESET, job).arrays()
        likenesses = dict(zip(lessons.machine_names, _likenesses(lessons), strict=True))
        return cls(
            baseline.machines,
            cls.PRESET,
            lessons.outputs,
            likenesses,
            arrays,
            weights,
            healthy_odds,
            job.device,
        )

    @classmethod
    def _calibrate(cls, lessons: Lessons, job: Job) -> tuple[np.ndarray, np.ndarray]:
        """The weights, from held-out windows; and the odds that the healthy ones then get."""
        from ml_core import calibration  # scipy's import would slow every `predict`

        inputs, truths, healthy = [], [], []
        for fold, (kept, held) in enumerate(holdout.splits(lessons.folds(CALIBRATION_FOLDS))):
            taught, unseen = lessons.take(kept), lessons.take(held)
            part = job.part(fold / CALIBRATION_FOLDS, (fold + 1) / CALIBRATION_FOLDS)
            logits = training.logits(training.train(taught, cls.PRESET, part), unseen)
            for machine, likenesses in enumerate(_likenesses(taught)):
                own = unseen.machines == machine
                for likeness in likenesses:
                    found = _inputs(likeness, unseen.spectra[own], logits[own], lessons.outputs)
                    truth = unseen.has(likeness.labels)[own]
                    # Background may be any fault, so it and a named class never count as wrong
                    # answers for each other.
                    others = (NORMAL,) if BACKGROUND in likeness.labels else lessons.outputs
                    known = truth | unseen.has(others)[own].any(axis=1, keepdims=True)
                    inputs.append(found[known])
                    truths.append(truth[known])
                    if faults := [i for i, c in enumerate(likeness.labels) if c != DISTURBANCE]:
                        healthy.append(found[unseen.has((NORMAL,))[own, 0]][:, faults])
        weights = calibration.fit_weights(
            np.concatenate(inputs), np.concatenate(truths), PRIOR_WEIGHTS, PRIOR_DOUBT
        )
        odds = [_log_odds(found, weights).max(axis=1) for found in healthy]
        return weights, np.concatenate([np.empty(0), *odds])

    def score(self, machine: str, batch: Batch) -> Evidence:
        evidence = super().score(machine, batch)
        if machine not in self.likenesses:
            return evidence
        main = self.machines[machine].references[0]
        logits = self.logits(machine, batch)
        spectra = spectra_of(batch, main)
        fault_odds: dict[str, np.ndarray] = {}
        classes: dict[str, np.ndarray] = {}
        for likeness in self.likenesses[machine]:
            log_odds = _log_odds(_inputs(likeness, spectra, logits, self.outputs), self.weights)
            # Missing a disturbance costs nothing, so teaching one must never flag more clips.
            by_label = zip(likeness.labels, log_odds.T, strict=True)
            fault_odds |= {label: odds for label, odds in by_label if label != DISTURBANCE}
            nameable = np.where(likeness.is_familiar(spectra)[:, None], log_odds, -np.inf)
            classes |= dict(zip(likeness.labels, nameable.T, strict=True))
        # The odds hold for clips like those it learned from; a short or muffled one is only named.
        usual = self.machines[machine].is_like_its_own(batch.seconds, batch.bandwidth_hz)
        if not usual or not fault_odds:
            return replace(evidence, classes=classes)
        return Evidence(evidence.deviation, fault_odds, classes, self.healthy_odds)

    def logits(self, machine: str, batch: Batch) -> np.ndarray:
        """(window, output): the network's own, uncalibrated."""
        return self.network.logits(batch.mels, list(self.likenesses).index(machine))

    def mel_rows(self, machine: str) -> int:
        return self.preset.mel_rows if machine in self.likenesses else 0

    @property
    def classes(self) -> list[str]:
        return list(self.outputs[1:])

    @cached_property
    def network(self) -> CnnTransformer:
        return CnnTransformer.from_arrays(self.preset, self.arrays).on(devices.resolve(self.device))

    @classmethod
    def load(cls, packed: Packed, device: str = "auto") -> Self:
        return replace(super().load(packed), device=device)


class FullSizeClassifier(Classifier):
    PRESET = FULL_SIZE


def _likenesses(lessons: Lessons) -> list[list[Likeness]]:
    """For each machine: one for its named classes together, and one for its background."""
    by_machine = []
    for machine in range(len(lessons.machine_names)):
        own = lessons.take(lessons.machines == machine)
        likenesses = []
        for group in (own.outputs[1:], (BACKGROUND,)):
            if labels := tuple(label for label in group if own.has((label,)).any()):
                part = own.take(np.asarray(own.has((NORMAL, *labels)).any(axis=1)))
                likenesses.append(
                    Likeness.fit(labels, part.spectra, part.has(labels), part.folds(5))
                )
        by_machine.append(likenesses)
    return by_machine


def _inputs(
    likeness: Likeness, spectra: np.ndarray, logits: np.ndarray, outputs: tuple[str, ...]
) -> np.ndarray:
    """(window, class, 2): what the network and the linear path each say of a class."""
    by_label = dict(zip(outputs, logits.T, strict=True)) | {BACKGROUND: -logits[:, 0]}
    heard = np.column_stack([by_label[label] for label in likeness.labels])
    amounts = likeness.amounts(spectra).clip(-0.5, 1.5)
    return np.stack([SURE_LOGIT * np.tanh(heard / SURE_LOGIT), amounts], axis=2)


def _log_odds(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(window, class)."""
    return inputs @ weights[:-1] + weights[-1]
