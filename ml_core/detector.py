"""The contract that every detection method keeps."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, Self, TypeVar

import numpy as np

from ml_core.packing import Packed, pack, unpack

Data = TypeVar("Data")  # a kind's training set
Batch = TypeVar("Batch")  # a kind's windows, ready to score

Progress = Callable[[float, str], None]  # the share done, and a short phrase


@dataclass(frozen=True)
class Job:
    """How to fit, and where to report."""

    seed: int = 0
    device: str = "auto"
    progress: Progress = lambda share, phrase: None
    notes: list[str] = field(default_factory=list)  # sentences on what could not be learned

    def part(self, start: float, end: float) -> "Job":
        """The same job, for a step that runs from `start` to `end` of its progress."""

        def progress(share: float, phrase: str) -> None:
            self.progress(start + share * (end - start), phrase)

        return replace(self, progress=progress)


@dataclass(frozen=True)
class Evidence:
    """What a detector finds, before any cost or threshold. Each array is (window,)."""

    deviation: np.ndarray  # from the baseline: about 0 for the usual, 1 at the limit
    log_odds: np.ndarray | None = None  # of being like a labelled example, where there are any
    classes: dict[str, np.ndarray] = field(default_factory=dict)  # log odds of each name
    # Not by window: the `log_odds` that healthy windows got when they were held out of training.
    healthy_odds: np.ndarray = field(default_factory=lambda: np.empty(0))


class Detector(ABC, Generic[Data, Batch]):
    """A detector is a dataclass of numbers, arrays and such dataclasses, so it saves itself."""

    @classmethod
    @abstractmethod
    def fit(cls, data: Data, job: Job) -> Self: ...

    @abstractmethod
    def score(self, machine: str, batch: Batch) -> Evidence: ...

    @property
    def classes(self) -> list[str]:
        """The labels that it can name."""
        return []

    def save(self) -> Packed:
        return pack(self)

    @classmethod
    def load(cls, packed: Packed, device: str = "auto") -> Self:
        return unpack(cls, packed)
