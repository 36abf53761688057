"""The CNN-Transformer: convolution blocks, an encoder over time, and one logit for each class."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml_core import devices
from ml_core.sound.presets import Preset

# Activations of one forward pass grow with this, so it bounds the memory of scoring.
CPU_CELLS_AT_ONCE = 2**18
CUDA_CELLS_AT_ONCE = 2**23


class CnnTransformer(nn.Module):
    usual: Tensor  # (machine, mel): each machine's healthy mean, in dB
    spread: Tensor  # (machine, mel)

    def __init__(self, preset: Preset, machines: int, classes: int) -> None:
        super().__init__()
        self.preset = preset
        self.register_buffer("usual", torch.zeros(machines, preset.mel_rows))
        self.register_buffer("spread", torch.ones(machines, preset.mel_rows))
        if preset.image_frames:
            channels, rows_left = 1, preset.mel_rows >> len(preset.filters)
        else:
            channels, rows_left = preset.mel_rows, 1
        widths = pairwise((channels, *preset.filters))
        self.blocks = nn.Sequential(*(_block(*pair, preset) for pair in widths))
        self.project = nn.Linear(preset.filters[-1] * rows_left, preset.width)
        self.machine = nn.Embedding(machines, preset.width)
        layer = nn.TransformerEncoderLayer(
            preset.width,
            preset.heads,
            preset.feed_forward,
            preset.dropout,
            batch_first=True,
            norm_first=True,
        )
        self.encoder = nn.TransformerEncoder(
            layer, preset.layers, nn.LayerNorm(preset.width), enable_nested_tensor=False
        )
        self.head = nn.Linear(2 * preset.width, classes)
        self.register_buffer("positions", _positions(512, preset.width), persistent=False)

    def forward(self, mels: Tensor, machines: Tensor) -> Tensor:
        """(batch, mel, frame) in dB and (batch,) machine numbers, to (batch, class) logits."""
        return self.hear(mels, self.usual[machines], self.spread[machines], self.machine(machines))

    def hear(self, mels: Tensor, usual: Tensor, spread: Tensor, embedding: Tensor) -> Tensor:
        """The part that all machines share, given each window's own machine's rows."""
        z = (mels - usual[:, :, None]) / spread[:, :, None]
        if self.preset.image_frames:
            z = functional.interpolate(z, self.preset.image_frames, mode="linear")[:, None]
        else:
            z = z[:, :, None]
        maps = self.blocks(z)
        steps = self.project(maps.flatten(1, 2).mT)  # (batch, step, width)
        steps = steps + self.get_buffer("positions")[: steps.shape[1]]
        steps = self.encoder(steps + embedding[:, None])
        return self.head(torch.cat([steps.mean(dim=1), steps.amax(dim=1)], dim=1))

    @torch.inference_mode()
    def logits(self, mels: np.ndarray, machine: int | np.ndarray) -> np.ndarray:
        """`forward` from and to numpy, for one machine or with the machine of each window."""
        mels, device = self.preset.filled(mels), self.usual.device
        machines = torch.tensor(np.broadcast_to(machine, len(mels)))

        def some(part: slice) -> np.ndarray:
            windows = torch.from_numpy(mels[part]).to(device).float()
            return self(windows, machines[part].to(device)).cpu().numpy()

        cells = CUDA_CELLS_AT_ONCE if device.type == "cuda" else CPU_CELLS_AT_ONCE
        return np.concatenate(devices.in_parts(some, len(mels), max(1, cells // mels[0].size)))

    def on(self, device: torch.device) -> "CnnTransformer":
        """Moved there, in the memory layout that convolves and pools fastest."""
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    @classmethod
    def from_arrays(cls, preset: Preset, arrays: dict[str, np.ndarray]) -> "CnnTransformer":
        network = cls(preset, machines=len(arrays["usual"]), classes=len(arrays["head.bias"]))
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        return network.eval()


def _block(inputs: int, outputs: int, preset: Preset) -> nn.Module:
    if preset.image_frames:
        convolution, pool = nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2)
    else:
        convolution, pool = nn.Conv2d(inputs, outputs, (1, 3), padding=(0, 1)), nn.MaxPool2d((1, 3))
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), pool)


def _positions(steps: int, width: int) -> Tensor:
    """Vaswani et al.'s sinusoids, (step, width)."""
    angles = torch.arange(steps)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)
