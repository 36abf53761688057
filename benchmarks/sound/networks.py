"""The networks that the CNN-Transformer was published against, at the compact one's size.

Each is the hybrid with a part swapped, so that all share its input, training and pooling.
"""

from dataclasses import replace

import numpy as np
from torch import Tensor, nn

from ml_core.costs import Costs
from ml_core.detector import Job
from ml_core.examples import Example
from ml_core.sound import lessons, training
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import hear
from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import Preset
from ml_core.sound.reading import windows
from ml_core.sound.training_set import gather

LSTM_WIDTH, LSTM_LAYERS = 128, 2  # as published
FRAMES_IN_A_STEP = 9  # as the hybrid's two poolings leave


class CnnAlone(CnnTransformer):
    def __init__(self, preset: Preset, machines: int, classes: int) -> None:
        super().__init__(preset, machines, classes)
        # With no layer between it and the pooling, the machine's embedding would only be a bias.
        self.encoder = nn.ReLU()
        self.positions.zero_()


class TransformerAlone(CnnTransformer):
    """Runs of frames are projected linearly, as a vision transformer's patches are."""

    def __init__(self, preset: Preset, machines: int, classes: int) -> None:
        super().__init__(preset, machines, classes)
        patch = 1, FRAMES_IN_A_STEP
        self.blocks = nn.Conv2d(preset.mel_rows, preset.filters[-1], patch, stride=patch)


class Lstm(TransformerAlone):
    def __init__(self, preset: Preset, machines: int, classes: int) -> None:
        super().__init__(preset, machines, classes)
        self.encoder = _Recurrent(preset.width, LSTM_WIDTH, LSTM_LAYERS, batch_first=True)
        self.head = nn.Linear(2 * LSTM_WIDTH, classes)
        self.positions.zero_()


class _Recurrent(nn.LSTM):
    def forward(self, steps: Tensor) -> Tensor:
        return super().forward(steps)[0]


class Fold:
    """One split's spectrograms, made once for every network and seed."""

    def __init__(self, taught: list[Example], test: list[Example], preset: Preset) -> None:
        data, self.preset = gather(taught, Job()), preset
        self.lessons = lessons.prepare(data, Baseline.fit(data, Job()), preset.mel_rows, Job())
        self.asked = [
            (
                hear(next(windows(example.source))).batch(preset.mel_rows).mels,
                self.lessons.machine_names.index(example.machine),
            )
            for example in test
        ]

    def margins(self, build: type[CnnTransformer], seed: int, **changes: int) -> np.ndarray:
        """The log odds of a fault in each test clip. `changes` are to the preset."""
        job = Job(seed, costs=Costs(1))
        network = training.train(self.lessons, replace(self.preset, **changes), job, build=build)
        return np.array([network.logits(*each)[0, 1:].max() for each in self.asked])
