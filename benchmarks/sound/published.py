"""The published recipe: librosa, then the full-size network in eager torch.

Its weights are random, which changes no timing.
"""

import warnings
from pathlib import Path

import librosa
import torch

from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import FULL_SIZE
from ml_core.sound.reading import RATE_HZ


class Recipe(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = CnnTransformer(FULL_SIZE, machines=1, classes=2)
        self.eval()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        machines = torch.zeros(len(images), dtype=torch.long)
        return self.network(images, machines).softmax(dim=1)[:, 1:]

    @torch.inference_mode()
    def verdict(self, path: Path) -> bool:
        return bool(self(image(path)[None]) > 0.5)


def image(path: Path) -> torch.Tensor:
    samples = librosa.util.normalize(librosa.load(path, sr=RATE_HZ)[0])
    with warnings.catch_warnings(action="ignore"):  # of the few bins under the lowest filters
        mels = librosa.feature.melspectrogram(
            y=samples, sr=RATE_HZ, n_fft=1024, hop_length=512, n_mels=FULL_SIZE.mel_rows
        )
    db = librosa.power_to_db(mels)
    return torch.from_numpy((db - db.mean()) / db.std())
