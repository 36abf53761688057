"""Training a DenseNet on windows of readings."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from ml_core import devices, losses, stage_loss
from ml_core.detector import Job
from ml_core.language import gettext as _
from ml_core.sensors.course import Course
from ml_core.sensors.densenet import DenseNet
from ml_core.sensors.features import Seen
from ml_core.stage import Variant

BATCH, LEARNING_RATE, WEIGHT_DECAY, SPARSITY = 64, 0.02, 0.05, 0.04
EPOCHS, MIN_STEPS, MAX_STEPS = 10, 150, 900
PUBLISHED_BATCH, PUBLISHED_EPOCHS, PUBLISHED_RATE, PUBLISHED_DECAY = 128, 100, 0.01, 0.9
MOST_WATCHED = 256  # held-out windows, for the loss curve


@devices.one_thread()
def train(course: Course, variant: Variant, job: Job) -> DenseNet:
    with _network(course, job, summarised=True) as network:
        steps = np.clip(EPOCHS * np.count_nonzero(course.shares) // BATCH, MIN_STEPS, MAX_STEPS)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, int(steps))
        random, chances = job.random(), course.shares / course.shares.sum()
        curve = losses.Curve(job, int(steps), network.usual.device)
        for step, drawn in enumerate(random.choice(len(chances), (steps, BATCH), p=chances)):
            seen, targets = course.varied(drawn, random)
            optimiser.zero_grad()
            loss = _loss(network, seen, seen.summary(), targets, course.boost, variant)
            loss.backward()
            curve.add(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
            optimiser.step()
            network.shrink(SPARSITY * float(schedule.get_last_lr()[0]))
            schedule.step()
            curve.after(step, lambda: _validate(network, course, variant))
            if step % 50 == 0:
                job.progress(step / steps, _("Learning the faults"))
    return network.eval()


def train_as_published(course: Course, held: np.ndarray, job: Job) -> DenseNet:
    """Keeps the epoch with the lowest loss on the `held` windows, or else the last."""

    def loss(windows: np.ndarray) -> torch.Tensor:
        taken = course.seen.take(windows), course.summary[windows], course.targets[windows]
        return _loss(network, *taken, course.boost, Variant.PUBLISHED)

    with _network(course, job, summarised=False) as network:
        optimiser = torch.optim.Adam(network.parameters(), PUBLISHED_RATE, fused=True)
        schedule = torch.optim.lr_scheduler.ExponentialLR(optimiser, PUBLISHED_DECAY)
        random, kept = job.random(), np.flatnonzero(course.shares)
        lowest, best = math.inf, network
        curve = losses.Curve(job, PUBLISHED_EPOCHS, network.usual.device)
        for epoch in range(1, PUBLISHED_EPOCHS + 1):
            job.progress(epoch / PUBLISHED_EPOCHS, _("Learning the faults"))
            network.train()
            batches = math.ceil(len(kept) / PUBLISHED_BATCH)
            for drawn in np.array_split(random.permutation(kept), batches):
                optimiser.zero_grad()
                (learned := loss(drawn)).backward()
                curve.add(learned)
                optimiser.step()
            if epoch >= 10:
                schedule.step()
            network.eval()
            with torch.no_grad():
                found = loss(held).item() if held.any() else None
            curve.mark(epoch * batches - 1, found)
            if found is not None and found < lowest:
                lowest, best = found, copy.deepcopy(network)
    return best


def _validate(network: DenseNet, course: Course, variant: Variant) -> float | None:
    if not len(held := losses.sample(course.targets, course.shares == 0, MOST_WATCHED)):
        return None
    logits = network.eval().logits(course.seen.take(held), course.summary[held])
    network.train()
    return losses.of(logits, course.targets[held], course.boost, variant)


@contextmanager
def _network(course: Course, job: Job, *, summarised: bool) -> Iterator[DenseNet]:
    device = devices.resolve(job.device)
    with devices.repeatable(job.seed, device):
        network = DenseNet(course.summary.shape[2], course.targets.shape[1], summarised)
        cyclic = (np.abs(course.seen.levels - course.seen.residuals) > 0).any(axis=(0, 1))
        network.standardise(course.summary[course.targets[:, 0]], cyclic)
        yield network.to(device)


def _loss(
    network: DenseNet,
    seen: Seen,
    summary: np.ndarray,
    targets: np.ndarray,
    boost: np.ndarray,
    variant: Variant,
) -> torch.Tensor:
    logits = network(network.inputs(seen, summary))
    wanted, weights = (torch.from_numpy(each).to(logits) for each in (targets, boost))
    return stage_loss.loss(logits, wanted, weights, variant)
