"""What a method for sound supplies, and what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ml_core.detector import Detector, Job
from ml_core.sound import healthy
from ml_core.sound.features import Batch, hear
from ml_core.sound.healthy import Healthy
from ml_core.sound.training_set import TrainingSet


@dataclass(frozen=True)
class SoundDetector(Detector[TrainingSet, Batch]):
    """A subclass adds one field, which holds what `learn` returned, by machine."""

    MEL_ROWS: ClassVar[int] = 0  # of the spectrogram in its batches

    machines: dict[str, Healthy]

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        machines, learned = healthy.learn(data, job.part(0, 0.5)), {}
        for (machine, excerpts), part in job.part(0.5, 1).each(data.healthy.items()):
            windows = [hear(excerpt.read()).batch(cls.MEL_ROWS) for excerpt in excerpts]
            learned[machine] = cls.learn(windows, part.about(machine))
        return cls(machines, learned)  # type: ignore[call-arg]

    @classmethod
    def learn(cls, windows: list[Batch], job: Job) -> Any:
        """From one machine's healthy windows, each a batch of one."""
        raise NotImplementedError

    def together(self, heard: Sequence[tuple[str, Batch]]) -> list[Batch]:
        """Several machines' batches, with whatever is quicker to work out for all at once."""
        return [batch for _machine, batch in heard]

    def mel_rows(self, machine: str) -> int:
        """How fine a mel spectrogram the machine's batches must carry."""
        return self.MEL_ROWS

    def naming(self, machine: str, window: Batch) -> Callable[[Batch], dict[str, np.ndarray]]:
        """What gives `window` its names: from any batch to finite log odds by class."""
        return lambda batch: {}
