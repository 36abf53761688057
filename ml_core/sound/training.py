"""Training the CNN-Transformer on log-mel spectrograms."""

import copy
import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ml_core import devices, losses, stage, stage_loss
from ml_core.detector import Job
from ml_core.language import gettext as _
from ml_core.sound.changes import GAIN_DB
from ml_core.sound.lessons import Lessons
from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import Preset

MASKED_SHARE = 0.15  # the most of either axis that augmentation hides
NOISE_DB = 0.5
MOST_WATCHED = 24  # windows


def train(
    lessons: Lessons,
    preset: Preset,
    job: Job,
    held_out: Lessons | None = None,
    build: type[CnnTransformer] = CnnTransformer,
) -> CnnTransformer:
    """Its loss is weighted by rarity and cost, and its logits are then freed of those weights.

    The loss on `held_out` is only drawn.
    """
    device = devices.resolve(job.device)
    if not stage.Variant(job.variant).has_background:
        lessons = lessons.take(np.asarray(lessons.targets.any(axis=1)))
    boost = stage.class_weights(lessons.outputs, lessons.targets, job.costs, lessons.shares())
    with devices.repeatable(job.seed, device):
        network = build(preset, len(lessons.machine_names), len(lessons.outputs))
        _standardise(network, lessons)
        network.on(device)
        validation = None
        if preset.patience:
            held = lessons.folds(5) == 0
            lessons, validation = lessons.take(~held), lessons.take(held)
        _descend(network, lessons, validation, held_out, boost, job)
    bias = network.head.bias.detach()
    bias.copy_(torch.from_numpy(stage.unweighted(bias.cpu().numpy(), boost)))
    return network.eval()


def watched(lessons: Lessons, held: np.ndarray) -> Lessons | None:
    """A few of those that are held out, if any are."""
    chosen = np.isin(np.arange(len(held)), losses.sample(lessons.targets, held, MOST_WATCHED))
    return lessons.take(chosen) if chosen.any() else None


def logits(network: CnnTransformer, lessons: Lessons) -> np.ndarray:
    network.eval()
    windows = zip(lessons.mels, lessons.machines.tolist(), strict=True)
    return np.concatenate([network.logits(mels[None], machine) for mels, machine in windows])


def _descend(
    network: CnnTransformer,
    lessons: Lessons,
    validation: Lessons | None,
    held_out: Lessons | None,
    boost: np.ndarray,
    job: Job,
) -> None:
    preset, device = network.preset, network.usual.device
    per_epoch = math.ceil(len(lessons.mels) / preset.batch)
    steps = min(max(preset.epochs * per_epoch, preset.min_steps), preset.max_steps)
    rate = torch.tensor(preset.learning_rate, device=device)  # a tensor, so a replay sees it change
    optimiser = torch.optim.AdamW(
        network.parameters(), rate, weight_decay=preset.weight_decay, fused=True, capturable=True
    )
    batches = _batches(lessons, network)
    weights = torch.tensor(boost, dtype=torch.float32, device=device)
    loss_of = partial(stage_loss.loss, boost=weights, variant=stage.Variant(job.variant))
    curve = losses.Curve(job, steps, device)

    def learn() -> None:
        mels, machines, targets = next(batches)
        optimiser.zero_grad()
        (loss := loss_of(network(mels, machines), targets)).backward()
        optimiser.step()
        curve.add(loss)

    def validate(on: Lessons) -> float:
        found = logits(network, on)
        network.train()
        return losses.of(found, on.targets, boost, job.variant)

    network.train()
    learn_quickly = devices.replayed(learn, device)
    best_loss, best_step, best_state = math.inf, 0, None
    for step in range(steps):
        if validation is None:  # with early stopping the last step is unknown, so the rate is level
            rate.fill_(preset.learning_rate * _one_cycle((step + 1) / (steps + 1)))
        learn_quickly()
        if step % 20 == 0:
            job.progress(step / steps, _("Learning the faults"))
        if validation is None:
            curve.after(step, lambda: validate(held_out) if held_out else None)
        elif preset.patience and (step + 1) % per_epoch == 0:
            curve.mark(step, loss := validate(validation))
            if loss < best_loss:
                best_loss, best_step, best_state = loss, step, copy.deepcopy(network.state_dict())
            elif step - best_step >= preset.patience * per_epoch:
                break
    if best_state:
        network.load_state_dict(best_state)


def _one_cycle(done: float) -> float:
    """Up over the first 30% of training, and down over the rest."""
    return min(done / 0.3, (1 - done) / 0.7)


def _batches(lessons: Lessons, network: CnnTransformer) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Random crops without end, made on the device."""
    preset, device = network.preset, network.usual.device
    frames = torch.tensor(np.concatenate(lessons.mels, axis=1).T, device=device).contiguous()
    lengths = torch.tensor([mels.shape[1] for mels in lessons.mels], device=device)
    starts = lengths.cumsum(0) - lengths
    machines = torch.tensor(lessons.machines, device=device)
    targets = torch.tensor(lessons.targets, dtype=torch.float32, device=device)
    shares = torch.tensor(lessons.shares(), device=device)
    crop = torch.arange(preset.crop_frames, device=device)
    while True:
        drawn = torch.multinomial(shares, preset.batch, replacement=True)
        length = lengths[drawn, None]
        offset = (torch.rand(preset.batch, 1, device=device) * length).long()
        mels = frames[starts[drawn, None] + (offset + crop) % length].float().mT
        yield _augment(mels, network.usual[machines[drawn]]), machines[drawn], targets[drawn]


def _augment(mels: Tensor, usual: Tensor) -> Tensor:
    """Microphone gain and noise; then one stretch of each axis gives way to the healthy mean."""
    batch, rows, frames = mels.shape

    def stretch(size: int) -> Tensor:
        start, width = torch.rand(2, batch, 1, device=mels.device)
        place = torch.arange(size, device=mels.device) / size
        return (place >= start) & (place < start + MASKED_SHARE * width)

    gain = GAIN_DB * (2 * torch.rand(batch, 1, 1, device=mels.device) - 1)
    mels = mels + gain + NOISE_DB * torch.randn_like(mels)
    return torch.where(stretch(rows)[:, :, None] | stretch(frames)[:, None], usual[..., None], mels)


def _standardise(network: CnnTransformer, lessons: Lessons) -> None:
    for machine in range(len(network.usual)):
        healthy = lessons.take((lessons.machines == machine) & lessons.targets[:, 0])
        frames = torch.from_numpy(np.concatenate(healthy.mels, axis=1)).float()
        network.usual[machine] = frames.mean(dim=1)
        network.spread[machine] = frames.std(dim=1).clamp(min=1)
