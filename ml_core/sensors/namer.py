"""The classifier of one type of machine: its networks, their gates and the output stage."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ml_core import devices, stage
from ml_core.detector import Evidence, Job
from ml_core.examples import DISTURBANCE, NORMAL
from ml_core.holdout import MIN_EPISODES
from ml_core.sensors import teaching
from ml_core.sensors.course import Course
from ml_core.sensors.densenet import DenseNet
from ml_core.sensors.features import Seen
from ml_core.sensors.gates import Gates
from ml_core.sensors.lessons import Lessons
from ml_core.stage import Stage, Variant

FOLDS, PUBLISHED_FOLDS = 3, 5
# A fault that always showed to the baseline is not taken for one where it shows nothing.
FAINTEST, LEEWAY = 0.02, 0.3  # a quantile of its deviations, and how far below that
MIN_TRUST = 0.5
PRIOR, DOUBT = np.array([1.0, 0.0]), np.array([0.3, 1.5])  # of a logit's slope, and the intercept


@dataclass(frozen=True)
class Namer:
    """One network is trained for each fold. Together they answer, so all the data counts."""

    channels: tuple[str, ...]
    variant: Variant
    arrays: list[dict[str, np.ndarray]]  # of each network
    boost: np.ndarray
    stage: Stage
    gates: Gates | None
    least: np.ndarray  # (class,): the deviation below which it is not looked for
    device: str = "auto"

    @classmethod
    def teach(
        cls, lessons: Lessons, channels: tuple[str, ...], outputs: tuple[str, ...], job: Job
    ) -> tuple[Self, np.ndarray]:
        """With (window, class) logits from the network that held each out, or else NaN."""
        variant, summary, shares = Variant(job.variant), lessons.seen.summary(), lessons.shares()
        targets = lessons.has(outputs)
        targets[:, 0] |= lessons.has([DISTURBANCE])[:, 0]  # the machine itself is healthy
        boost = np.ones(len(outputs))
        if variant == Variant.CALIBRATED:
            boost = stage.class_weights(outputs, targets, job.costs, shares)
        plain = lessons.plain(outputs)
        course = Course(lessons.seen, summary, targets, shares, plain, boost)
        splits = lessons.splits(PUBLISHED_FOLDS if variant == Variant.PUBLISHED else FOLDS)
        networks, logits = [], np.full(targets.shape, np.nan)
        for fold, (kept, held) in enumerate(splits):
            part = course._replace(shares=shares * kept)
            if variant == Variant.PUBLISHED:
                networks.append(teaching.train_as_published(part, held, job))
                break
            step = replace(job.fold(fold, FOLDS), seed=FOLDS * job.seed + fold)
            networks.append(teaching.train(part, variant, step))
            logits[held] = networks[-1].logits(lessons.seen.take(held), summary[held])
        arrays, logits = [network.arrays() for network in networks], stage.unweighted(logits, boost)

        faintest = [np.quantile(lessons.deviations[own], FAINTEST) for own in targets.T]
        least = np.clip([0, *faintest[1:]], 0, 1) - LEEWAY
        if variant != Variant.CALIBRATED:
            own = np.mean([network.logits(lessons.seen, summary) for network in networks], axis=0)
            cut = Stage.cut(outputs, own, targets, variant)
            return cls(channels, variant, arrays, boost, cut, None, least, job.device), logits
        measured, held = lessons.seen.shares(), ~np.isnan(logits[:, 0])
        gates = Gates.fit(summary, measured, lessons.typical(outputs), splits)
        # Background may be any fault, so it never counts as a wrong answer for a named one.
        known = targets.any(axis=1, keepdims=True) | (np.array(outputs) == NORMAL)
        familiar = gates.familiar(summary, measured, logits > 0, lessons.deviations > 1)[held]
        familiar &= lessons.deviations[held, None] >= least
        calibrated = Stage.fit(
            outputs,
            logits[held, :, None],
            targets[held],
            PRIOR,
            DOUBT,
            counts=(lessons.worth()[:, None] * known)[held],
            familiar=familiar,
            usual=familiar[:, 0],
            trust=_trust(lessons, targets, np.less(faintest, 1)),
        )
        return cls(channels, variant, arrays, boost, calibrated, gates, least, job.device), logits

    def evidence(self, deviation: np.ndarray, seen: Seen) -> Evidence:
        summary = seen.summary()
        inputs = self._inputs(seen, summary)
        if self.gates is None:
            return self.stage.evidence(deviation, inputs)
        likely = np.column_stack(list(self.stage.log_odds(inputs).values())) > 0
        familiar = self.gates.familiar(summary, seen.shares(), likely, deviation > 1)
        familiar &= deviation[:, None] >= self.least
        return self.stage.evidence(deviation, inputs, familiar, usual=familiar[:, 0])

    def log_odds(self, seen: Seen) -> dict[str, np.ndarray]:
        return self.stage.log_odds(self._inputs(seen, seen.summary()))

    def _inputs(self, seen: Seen, summary: np.ndarray) -> np.ndarray:
        logits = np.mean([network.logits(seen, summary) for network in self.networks], axis=0)
        return stage.unweighted(logits, self.boost)[:, :, None]

    @cached_property
    def networks(self) -> list[DenseNet]:
        """In double precision, so that a score does not depend on the batch that it came in."""
        summarised, device = self.variant != Variant.PUBLISHED, devices.resolve(self.device)
        return [DenseNet.from_arrays(each, summarised).to(device).double() for each in self.arrays]


def _trust(lessons: Lessons, targets: np.ndarray, faint: np.ndarray) -> np.ndarray:
    """(class,). A faint fault's next episode is often unlike the few that calibrated it."""
    episodes = np.array([len(set(lessons.episodes[own])) for own in targets.T])
    trust = np.where(faint, np.maximum(episodes / (episodes + MIN_EPISODES), MIN_TRUST), 1)
    return np.append(1, trust[1:])
