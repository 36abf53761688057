"""The detector that learns from labels: the CNN-Transformer and its linear path, on a baseline."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from ml_core import holdout
from ml_core.detector import Evidence, Job
from ml_core.examples import DISTURBANCE
from ml_core.language import gettext as _
from ml_core.sound import sharing, witnesses
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import Batch
from ml_core.sound.lessons import Lessons, prepare
from ml_core.sound.likeness import Likeness, spectra_of
from ml_core.sound.presets import COMPACT, FULL_SIZE, Preset
from ml_core.sound.sharing import Loan
from ml_core.sound.training_set import TrainingSet
from ml_core.sound.witnesses import PRIOR_DOUBT, PRIOR_WEIGHTS, Testimony
from ml_core.stage import Stage, Variant

if TYPE_CHECKING:  # torch is imported only where it is used, since the edge agent has none
    from ml_core.sound.network import CnnTransformer

CALIBRATION_FOLDS = 3


@dataclass(frozen=True)
class Classifier(Baseline):
    """A machine with no labels of its own gets its baseline's scores, exactly."""

    LEARNS_LABELS = True
    PRESET: ClassVar[Preset] = COMPACT

    preset: Preset
    likenesses: dict[str, list[Likeness]]  # by machine, in the order that the network numbers them
    loans: dict[str, Loan]  # by machine
    arrays: dict[str, np.ndarray]  # the network's
    stage: Stage
    variant: Variant
    device: str = "auto"

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        from ml_core import devices
        from ml_core.sound import training

        devices.resolve(job.device)
        variant = Variant(job.variant)
        baseline = Baseline.fit(data, job.part(0, 0.1))
        loans = sharing.lend(data, baseline, job.part(0.1, 0.12))
        lessons = prepare(data, baseline, cls.PRESET.mel_rows, job.part(0.12, 0.15))
        network = training.train(lessons, cls.PRESET, job.part(0.15, 0.4).about(_("all data")))
        if variant == Variant.CALIBRATED:
            stage = cls._calibrate(lessons, job.part(0.4, 1))
        else:
            logits = training.logits(network, lessons)
            stage = Stage.cut(lessons.outputs, logits, lessons.targets, variant)
        likenesses = dict(zip(lessons.machine_names, witnesses.likenesses(lessons), strict=True))
        arrays = network.arrays()
        return cls(
            baseline.machines, cls.PRESET, likenesses, loans, arrays, stage, variant, job.device
        )

    @classmethod
    def _calibrate(cls, lessons: Lessons, job: Job) -> Stage:
        from ml_core.sound import training

        outputs, targets = lessons.outputs, lessons.targets
        if lessons.labelled_episodes() < holdout.MIN_EPISODES:
            note = _("With fewer than %(least)d labelled episodes, fault names are provisional.")
            job.notes.append(note % {"least": holdout.MIN_EPISODES})
            return Stage(outputs, np.tile(PRIOR_WEIGHTS, (len(outputs), 1)), np.empty(0))
        inputs = np.zeros((*targets.shape, 2))
        familiar, covered = np.zeros_like(targets), np.zeros(len(targets), bool)
        counts = np.zeros(targets.shape)
        for fold, (kept, held) in enumerate(holdout.splits(lessons.folds(CALIBRATION_FOLDS))):
            taught = lessons.take(kept)
            part = job.fold(fold, CALIBRATION_FOLDS)
            network = training.train(taught, cls.PRESET, part, training.watched(lessons, held))
            for machine, own in enumerate(witnesses.likenesses(taught)):
                rows = held & (lessons.machines == machine)
                unseen = lessons.take(rows)
                logits = training.logits(network, unseen)
                found = witnesses.together(outputs, own, unseen.spectra, logits)
                inputs[rows], familiar[rows], covered[rows] = found
                counts[rows] = witnesses.counts(own, unseen)
        return Stage.fit(
            outputs,
            inputs,
            targets,
            PRIOR_WEIGHTS,
            PRIOR_DOUBT,
            counts=counts,
            familiar=familiar,
            usual=covered,
        )

    def score(self, machine: str, batch: Batch) -> Evidence:
        evidence = self._by_its_own(machine, batch)
        if machine not in self.loans:
            return evidence
        classes = self.loans[machine].classes(self._spectra(machine, batch))
        for name, own in evidence.classes.items():
            classes[name] = np.where(np.isfinite(own), own, classes.get(name, own))
        return replace(evidence, classes=classes)

    def naming(self, machine: str, window: Batch) -> Callable[[Batch], dict[str, np.ndarray]]:
        classes = self._by_its_own(machine, window).classes
        own = [name for name, log_odds in classes.items() if np.isfinite(log_odds).all()]

        def log_odds(batch: Batch) -> dict[str, np.ndarray]:
            loan = self.loans.get(machine)
            found = loan.log_odds(self._spectra(machine, batch)) if loan else {}
            if own:
                heard = self.stage.log_odds(self._testimony(machine, batch).inputs)
                found |= {name: heard[name] for name in own}
            return found

        return log_odds

    def _by_its_own(self, machine: str, batch: Batch) -> Evidence:
        """What the machine's baseline and its own labels say."""
        evidence = super().score(machine, batch)
        if machine not in self.likenesses:
            return evidence
        found = self.stage.evidence(evidence.deviation, *self._testimony(machine, batch))
        # The odds hold for clips like those it learned from; a short or muffled one is only named.
        usual = self.machines[machine].is_like_its_own(batch.seconds, batch.bandwidth_hz)
        if usual and witnesses.taught(self.likenesses[machine]) - {DISTURBANCE}:
            return found
        return replace(evidence, classes=found.classes)

    def _testimony(self, machine: str, batch: Batch) -> Testimony:
        outputs, own = self.stage.outputs, self.likenesses[machine]
        logits = self.logits(machine, batch) if batch.logits is None else batch.logits
        if self.variant != Variant.CALIBRATED:
            return witnesses.network_alone(outputs, own, logits)
        return witnesses.together(outputs, own, self._spectra(machine, batch), logits)

    def _spectra(self, machine: str, batch: Batch) -> np.ndarray:
        return spectra_of(batch, self.machines[machine].references[0])

    def logits(self, machine: str, batch: Batch) -> np.ndarray:
        """(window, output): the network's own, uncalibrated."""
        return self.network.logits(batch.mels, list(self.likenesses).index(machine))

    def together(self, heard: Sequence[tuple[str, Batch]]) -> list[Batch]:
        """Windows of one length pass through the network at once, whichever machine made them."""
        numbers = {machine: number for number, machine in enumerate(self.likenesses)}
        batches, alike = [batch for _machine, batch in heard], defaultdict(list)
        for place, (machine, batch) in enumerate(heard):
            if machine in numbers:
                alike[batch.mels.shape].append(place)
        for (count, *_size), places in alike.items():
            mels = np.concatenate([batches[place].mels for place in places])
            machines = np.repeat([numbers[heard[place][0]] for place in places], count)
            logits = np.split(self.network.logits(mels, machines), len(places))
            for place, own in zip(places, logits, strict=True):
                batches[place] = replace(batches[place], logits=own)
        return batches

    def mel_rows(self, machine: str) -> int:
        return self.preset.mel_rows if machine in self.likenesses else 0

    @property
    def classes(self) -> list[str]:
        lent = (label for loan in self.loans.values() for label in loan.likeness.labels)
        return sorted({*self.stage.outputs[1:], *lent})

    @cached_property
    def network(self) -> "CnnTransformer":
        from ml_core import devices
        from ml_core.sound.network import CnnTransformer

        return CnnTransformer.from_arrays(self.preset, self.arrays).on(devices.resolve(self.device))


class FullSizeClassifier(Classifier):
    PRESET = FULL_SIZE
