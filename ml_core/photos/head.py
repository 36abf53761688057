"""The small network on top of the frozen backbone: one dense layer, and a logit for each class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, linear

from ml_core import devices, stage_loss
from ml_core.detector import Job
from ml_core.language import gettext as _
from ml_core.photos.backbone import fastest_dtype
from ml_core.stage import Variant

TOP = 2  # the patches that speak for a photo


@dataclass(frozen=True)
class Preset:
    by_patch: bool  # whether it reads each patch and heeds the worst, or reads their mean
    width: int
    input_dropout: float
    hidden_dropout: float
    rate: float
    batch: int
    epochs: int
    steps: tuple[int, int]  # the fewest and the most, whatever the epochs come to


BY_PATCH = Preset(True, 32, 0.3, 0.0, rate=3e-3, batch=24, epochs=25, steps=(120, 500))
PUBLISHED = Preset(False, 256, 0.0, 0.5, rate=1e-4, batch=100, epochs=200, steps=(200, 5000))


@dataclass(frozen=True)
class Head:
    """Its first output is for anything amiss; with the sign turned, that is `normal`'s logit."""

    by_patch: bool
    first: np.ndarray  # (hidden, feature)
    first_bias: np.ndarray
    second: np.ndarray  # (output, hidden)
    second_bias: np.ndarray
    boost: np.ndarray  # (output,): the class weights that it was trained with

    @classmethod
    def train(
        cls,
        features: Tensor,
        targets: np.ndarray,
        shares: np.ndarray,
        boost: np.ndarray,
        preset: Preset,
        job: Job,
    ) -> Self:
        """On (photo, patch, feature) and (photo, output), drawing photos by their `shares`."""
        device, used = features.device, np.flatnonzero(shares)
        steps = int(np.clip(preset.epochs * len(used) // preset.batch, *preset.steps))
        random = np.random.default_rng(job.seed % 2**63)
        draws = random.choice(len(shares), (steps, preset.batch), p=shares / shares.sum())
        if not preset.by_patch:
            features = torch.stack([each.float().mean(dim=0, keepdim=True) for each in features])
        sample = features[torch.tensor(used[:: 1 + len(used) * features.shape[1] // 5000])].float()
        centre = sample.mean(dim=(0, 1))
        scale = 1 / (sample - centre).std().clamp(min=1e-6)
        truth, weights = (torch.tensor(each, device=device).float() for each in (targets, boost))
        signs = torch.tensor(_signs(len(boost)), device=device)

        with devices.repeatable(job.seed, device), devices.one_thread():
            first = nn.Linear(features.shape[2], preset.width, device=device)
            second = nn.Linear(preset.width, len(boost), device=device)
            parameters = [*first.parameters(), *second.parameters()]
            optimiser = torch.optim.Adam(parameters, preset.rate, fused=True)

            def folded() -> tuple[Tensor, Tensor]:
                """The first layer, for features as they come."""
                weight = first.weight.detach() * scale
                return weight, first.bias.detach() - weight @ centre

            def worst(photos: np.ndarray) -> Tensor:
                """(photo, top, output, feature). No other patch has a gradient."""
                weight, bias = folded()
                weight = weight.to(fastest_dtype(device))
                hidden = [linear(features[n].to(weight.dtype), weight) for n in photos.tolist()]
                places = second((torch.stack(hidden) + bias).relu_()).topk(TOP, dim=1).indices
                return features[torch.tensor(photos, device=device)[:, None, None], places]

            for step, photos in enumerate(draws):
                if step % 50 == 0:
                    job.progress(step / steps, _("Learning the faults"))
                with torch.no_grad():
                    if preset.by_patch:  # warming up, then cooling down
                        pace = min((step + 1) / (0.3 * steps), (steps - step) / (0.7 * steps))
                        optimiser.param_groups[0]["lr"] = preset.rate * pace
                    chosen = worst(photos) if preset.by_patch else features[photos][:, None]
                inputs = dropout((chosen.float() - centre) * scale, preset.input_dropout)
                hidden = dropout(first(inputs).relu(), preset.hidden_dropout)
                logits = (hidden * second.weight).sum(dim=3).mean(dim=1) + second.bias
                optimiser.zero_grad()
                loss = stage_loss.loss(logits * signs, truth[photos], weights, Variant(job.variant))
                loss.backward()
                optimiser.step()
        arrays = (each.detach().cpu().numpy() for each in (*folded(), *second.parameters()))
        return cls(preset.by_patch, *arrays, boost=boost)  # type: ignore[misc]

    def cells(self, features: np.ndarray) -> np.ndarray:
        """(patch, channel) of (patch, feature): as far as it gets without joining patches."""
        hidden = features @ self.first.T + self.first_bias
        return self._second_layer(hidden) if self.by_patch else hidden

    def logits(self, cells: np.ndarray) -> np.ndarray:
        """(case, output) of (case, patch, channel), with the class weights still in them."""
        if self.by_patch:
            joined = np.partition(cells, -TOP, axis=1)[:, -TOP:].mean(axis=1)
        else:
            joined = self._second_layer(cells.mean(axis=1))
        return joined * _signs(len(self.boost))

    def _second_layer(self, hidden: np.ndarray) -> np.ndarray:
        return np.maximum(hidden, 0) @ self.second.T + self.second_bias


def _signs(outputs: int) -> np.ndarray:
    return np.array([-1] + [1] * (outputs - 1), np.float32)
