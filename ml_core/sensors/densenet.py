"""The 1-D DenseNet: three dense blocks over time, and one logit for each class."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ml_core.sensors import statistics
from ml_core.sensors.features import MEASURES, STEADY_MEASURES, Seen

BLOCKS, LAYERS, WIDTH, GROWTH, HIDDEN = 3, 2, 32, 12, 64
MIN_SPREAD = 0.003  # of a measure among healthy windows


class Inputs(NamedTuple):
    levels: Tensor  # (window, row, channel), NaN where missing
    summary: Tensor  # (window, measure, channel)


class DenseNet(nn.Module):
    """With `summarised`, each channel's summary has a short path to the logits too."""

    usual: Tensor  # (measure, channel), of healthy summaries
    spread: Tensor

    def __init__(self, channels: int, classes: int, summarised: bool) -> None:
        super().__init__()
        self.summarised = summarised
        self.register_buffer("usual", torch.zeros(MEASURES, channels))
        self.register_buffer("spread", torch.ones(MEASURES, channels))
        self.stem = nn.Linear(2 * channels, WIDTH)
        grown = WIDTH + LAYERS * GROWTH
        stages: list[nn.Module] = []
        for block in range(BLOCKS):
            if block:
                stages += [_convolution(grown, WIDTH, 1), nn.AvgPool1d(2, ceil_mode=True)]
            stages += [_DenseLayer(WIDTH + layer * GROWTH) for layer in range(LAYERS)]
        self.blocks = nn.Sequential(*stages, nn.BatchNorm1d(grown), nn.ReLU())
        self.even = nn.BatchNorm1d(MEASURES * channels, eps=0.1, affine=False)
        self.hidden = nn.Linear(2 * grown + MEASURES * channels, HIDDEN)
        self.head = nn.Linear(HIDDEN, classes)
        self.shortcut = nn.Linear(MEASURES * channels, classes, bias=False)
        nn.init.zeros_(self.shortcut.weight)

    def forward(self, inputs: Inputs) -> Tensor:
        """(window, class)"""
        missing = inputs.levels.isnan().to(inputs.levels.dtype)
        cells = torch.cat([_squashed(inputs.levels.nan_to_num()), missing], dim=2)
        maps = self.blocks(self.stem(cells).mT.contiguous())
        summary = _squashed(((inputs.summary - self.usual) / self.spread).nan_to_num())
        summary = self.even((summary * (1 - missing.mean(dim=1, keepdim=True)).sqrt()).flatten(1))
        summary = summary * self.summarised
        pooled = torch.cat([maps.mean(dim=2), maps.amax(dim=2), summary], dim=1)
        return self.head(self.hidden(pooled).relu()) + self.shortcut(summary)

    def standardise(self, healthy: np.ndarray, cyclic: np.ndarray) -> None:
        """From (window, measure, channel). With no cycle, measures of its shape are noise."""
        low, usual, high = statistics.quantiles(
            healthy.reshape(len(healthy), -1), [0.16, 0.5, 0.84]
        )
        self.usual.view(-1)[:] = torch.tensor(np.nan_to_num(usual))
        self.spread.view(-1)[:] = torch.tensor(np.fmax((high - low) / 2, MIN_SPREAD))
        self.spread[STEADY_MEASURES:, torch.from_numpy(~cyclic)] = torch.inf

    @torch.no_grad()
    def shrink(self, amount: float) -> None:
        """Most measures say nothing of a fault, and a few examples would fit them by chance."""
        for weight in (self.shortcut.weight, self.hidden.weight):
            weight.copy_(nn.functional.softshrink(weight, amount))

    def inputs(self, seen: Seen, summary: np.ndarray) -> Inputs:
        return Inputs(*(torch.from_numpy(each).to(self.usual) for each in (seen.levels, summary)))

    @torch.inference_mode()
    def logits(self, seen: Seen, summary: np.ndarray, batch: int = 256) -> np.ndarray:
        """`forward`, from and to numpy."""
        parts = (slice(first, first + batch) for first in range(0, max(len(summary), 1), batch))
        found = [self(self.inputs(seen.take(part), summary[part])) for part in parts]
        return torch.cat(found).cpu().numpy()

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], summarised: bool) -> "DenseNet":
        network = cls(arrays["usual"].shape[1], len(arrays["head.bias"]), summarised)
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return network.eval()


class _DenseLayer(nn.Module):
    """Adds its maps to all those that came before."""

    def __init__(self, maps: int) -> None:
        super().__init__()
        self.grow = _convolution(maps, GROWTH, 3)

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([maps, self.grow(maps)], dim=1)


def _convolution(inputs: int, outputs: int, rows: int) -> nn.Module:
    convolution = nn.Conv1d(inputs, outputs, rows, padding=rows // 2, bias=False)
    return nn.Sequential(nn.BatchNorm1d(inputs), nn.ReLU(), convolution)


def _squashed(values: Tensor) -> Tensor:
    """The asinh, which torch's own takes several times as long over."""
    size = values.abs()
    return (size + (size * size + 1).sqrt()).log().copysign(values)
