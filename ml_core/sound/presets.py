"""The two sizes of the CNN-Transformer, and how each is trained."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Preset:
    mel_rows: int
    crop_frames: int  # of a training example, at 32 ms each
    image_frames: int | None  # resize to an image and convolve in 2-D; None convolves time alone
    filters: tuple[int, ...]  # one block each
    width: int
    layers: int
    heads: int
    feed_forward: int
    dropout: float
    learning_rate: float
    weight_decay: float
    epochs: int
    min_steps: int  # whatever the epochs come to
    max_steps: int
    patience: int | None  # epochs without a better validation loss; None trains on everything
    batch: int = 32

    def filled(self, mels: np.ndarray) -> np.ndarray:
        """(window, mel, frame), with a short clip repeated, as it is in training."""
        if mels.shape[2] >= self.crop_frames:
            return mels
        return mels.take(np.arange(self.crop_frames), axis=2, mode="wrap")


COMPACT = Preset(
    mel_rows=64,
    crop_frames=128,
    image_frames=None,
    filters=(48, 64),
    width=64,
    layers=2,
    heads=4,
    feed_forward=128,
    dropout=0.0,
    learning_rate=3e-3,
    weight_decay=1e-2,
    epochs=80,
    min_steps=120,
    max_steps=700,
    patience=None,
)

FULL_SIZE = Preset(
    mel_rows=224,
    crop_frames=310,
    image_frames=224,
    filters=(32, 64, 128, 256),
    width=256,
    layers=4,
    heads=8,
    feed_forward=1024,
    dropout=0.3,
    learning_rate=1e-4,
    weight_decay=1e-5,
    epochs=100,
    min_steps=1,
    max_steps=40_000,
    patience=10,
)
