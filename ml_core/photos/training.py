"""Training a head from labels that say what is wrong with a photo, but not where."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from ml_core import devices, losses, stage_loss
from ml_core.detector import Job
from ml_core.language import gettext as _
from ml_core.photos.backbone import fastest_dtype
from ml_core.photos.head import TOP, Head, signs
from ml_core.photos.training_set import means_of
from ml_core.stage import Variant

HARD_SHARE = 0.6  # of the good photos drawn: those that the head last took for faulty
JITTER = 0.5  # times the difference between two good photos, added to every patch
WARM_UP = 0.3  # of the steps
MOST_WATCHED = 24  # held-out photos, for the loss curve


@dataclass(frozen=True)
class Preset:
    by_patch: bool
    width: int
    dropout: float  # of the features if by patch, and else of the dense layer
    rate: float
    batch: int
    epochs: int
    steps: tuple[int, int]  # the fewest and the most, whatever the epochs come to


BY_PATCH = Preset(True, 32, dropout=0.5, rate=3e-3, batch=24, epochs=25, steps=(150, 500))
PUBLISHED = Preset(False, 256, dropout=0.5, rate=1e-4, batch=100, epochs=200, steps=(200, 5000))


class Lessons(NamedTuple):
    features: Tensor  # (photo, patch, feature)
    hints: np.ndarray  # (photo, patch)
    targets: np.ndarray  # (photo, output), with `normal` first
    shares: np.ndarray  # (photo,): how often each is drawn; 0 for one that is held out


def train(lessons: Lessons, boost: np.ndarray, preset: Preset, job: Job) -> Head:
    device, shares = lessons.features.device, lessons.shares / lessons.shares.sum()
    steps = int(np.clip(preset.epochs * np.count_nonzero(shares) // preset.batch, *preset.steps))
    targets, weights, turn = (
        torch.tensor(each, device=device).float()
        for each in (lessons.targets, boost, signs(len(boost)))
    )
    random = job.random()
    with devices.repeatable(job.seed, device), devices.one_thread():
        network = (_ByPatch if preset.by_patch else _Whole)(lessons, preset, random)
        optimiser = torch.optim.Adam(network.parameters(), preset.rate, fused=True)
        curve = losses.Curve(job, steps, device)
        for step, drawn in enumerate(random.choice(len(shares), (steps, preset.batch), p=shares)):
            if step % 50 == 0:
                job.progress(step / steps, _("Learning the faults"))
            optimiser.param_groups[0]["lr"] = preset.rate * network.pace((step + 0.5) / steps)
            photos, logits = network(drawn)
            optimiser.zero_grad()
            loss = stage_loss.loss(logits * turn, targets[photos], weights, Variant(job.variant))
            loss.backward()
            optimiser.step()
            curve.add(loss)
            curve.after(step, lambda: _validate(_head(network, boost), lessons, job))
    return _head(network, boost)


def _head(network: "_Network", boost: np.ndarray) -> Head:
    layers = (*network.folded(), *network.second.parameters())
    first, first_bias, second, second_bias = (each.detach().cpu().numpy() for each in layers)
    return Head(network.preset.by_patch, first, first_bias, second, second_bias, boost)


def _validate(head: Head, lessons: Lessons, job: Job) -> float | None:
    if not (held := losses.sample(lessons.targets, lessons.shares == 0, MOST_WATCHED).tolist()):
        return None
    cells = (head.cells(lessons.features[n].float().cpu().numpy(), lessons.hints[n]) for n in held)
    logits = np.concatenate([head.logits(each[None]) for each in cells])
    return losses.of(logits, lessons.targets[held], head.boost, job.variant)


class _Network(nn.Module):
    def __init__(self, lessons: Lessons, preset: Preset, random: np.random.Generator) -> None:
        super().__init__()
        self.lessons, self.preset, self.random = lessons, preset, random
        self.features, device = self.read(lessons.features), lessons.features.device
        used = np.flatnonzero(lessons.shares)
        sample = self.features[used[:: 1 + len(used) * self.features.shape[1] // 5000]].float()
        self.centre = sample.mean(dim=(0, 1))
        self.scale = 1 / (sample - self.centre).std().clamp(min=1e-6)
        self.first = nn.Linear(len(self.centre), preset.width, device=device)
        self.second = nn.Linear(preset.width, lessons.targets.shape[1], device=device)

    def read(self, features: Tensor) -> Tensor:
        return features

    def pace(self, done: float) -> float:
        return 1.0

    def folded(self) -> tuple[Tensor, Tensor]:
        """The first layer, for features that are not standardised."""
        weight = self.first.weight.detach() * self.scale
        return weight, self.first.bias.detach() - weight @ self.centre

    def dropped(self, values: Tensor) -> Tensor:
        """Dropout, in a fifth of the time that torch's own takes on a CPU."""
        kept = self.random.random(values.shape, np.float32) >= self.preset.dropout
        return values * torch.from_numpy(kept).to(values.device) / (1 - self.preset.dropout)


class _Whole(_Network):
    def read(self, features: Tensor) -> Tensor:
        return means_of(features)[:, None]

    def forward(self, photos: np.ndarray) -> tuple[np.ndarray, Tensor]:
        hidden = self.first((self.features[photos, 0] - self.centre) * self.scale).relu()
        return photos, self.second(self.dropped(hidden))


class _ByPatch(_Network):
    """Only the worst patches have a gradient. At first it is the hints that find them."""

    def __init__(self, lessons: Lessons, preset: Preset, random: np.random.Generator) -> None:
        super().__init__(lessons, preset, random)
        self.hints = torch.tensor(lessons.hints, device=self.features.device)
        self.good = np.flatnonzero(lessons.targets[:, 0] * lessons.shares)
        self.suspicion = np.full(len(lessons.shares), 0.5)

    def pace(self, done: float) -> float:
        return min(done / WARM_UP, (1 - done) / (1 - WARM_UP))

    def forward(self, drawn: np.ndarray) -> tuple[np.ndarray, Tensor]:
        """The photos that it went on to use, and their (photo, output) logits."""
        chances = self.suspicion[self.good] + 1e-6
        hard = self.random.choice(self.good, len(drawn), p=chances / chances.sum())
        swapped = self.lessons.targets[drawn, 0] & (self.random.random(len(drawn)) < HARD_SHARE)
        photos = np.where(swapped, hard, drawn)
        places = self._worst(photos)
        own, one, other = (
            self._patches(each, places)
            for each in (photos, *self.random.choice(self.good, (2, len(photos))))
        )
        inputs = self.dropped((own + JITTER * (one - other) - self.centre) * self.scale)
        logits = (self.first(inputs).relu() * self.second.weight).sum(dim=3) + self.second.bias
        return photos, logits.mean(dim=1)

    @torch.no_grad()
    def _worst(self, photos: np.ndarray) -> Tensor:
        """(photo, top, output): places of patches."""
        weight, bias = self.folded()
        weight = weight.to(fastest_dtype(weight.device))
        hidden = [linear(self.features[n].to(weight.dtype), weight) for n in photos.tolist()]
        logits = self.second((torch.stack(hidden) + bias).relu_())
        self.suspicion[photos] = logits[..., 0].amax(dim=1).sigmoid().cpu()
        return (logits + self.hints[photos, :, None]).topk(TOP, dim=1).indices

    def _patches(self, photos: np.ndarray, places: Tensor) -> Tensor:
        """(photo, top, output, feature)"""
        starts = torch.tensor(photos, device=places.device)[:, None, None] * self.features.shape[1]
        return nn.functional.embedding(starts + places, self.features.flatten(0, 1)).float()
