"""The contract that every detection method keeps. docs/contributing.md shows one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from ml_core.costs import Costs
from ml_core.language import gettext as _
from ml_core.packing import Packed, pack, unpack

Data = TypeVar("Data")  # a kind's training set
Item = TypeVar("Item")
Batch = TypeVar("Batch")  # a kind's windows, ready to score

Progress = Callable[[float, str], None]  # the share done, and a short phrase


class Point(NamedTuple):
    """Of a network's loss curve."""

    step: int
    training: float
    validation: float | None  # on cases that it does not learn from


Curves = Callable[[str], Callable[[Point], None]]  # given a network's name, where its points go


@dataclass(frozen=True)
class Job:
    """How to fit, and where to report."""

    seed: int = 0
    device: str = "auto"
    progress: Progress = lambda share, phrase: None
    notes: list[str] = field(default_factory=list)  # sentences on what could not be learned
    costs: Costs = field(default_factory=Costs)  # which weight a classifier's loss
    types: Mapping[str, str] = field(default_factory=dict)  # by machine; each shares a classifier
    variant: str = "calibrated"  # of the output stage
    cache: Path | None = None  # a folder for what is slow to compute and can be computed again
    curves: Curves | None = None
    subject: tuple[str, ...] = ()  # what is being trained, from the whole down to the part

    def part(self, start: float, end: float) -> "Job":
        """The same job, for a step that runs from `start` to `end` of its progress."""

        def progress(share: float, phrase: str) -> None:
            self.progress(start + share * (end - start), phrase)

        return replace(self, progress=progress)

    def each(self, items: Collection[Item]) -> Iterator[tuple[Item, "Job"]]:
        """Each with an equal part of the job."""
        for done, item in enumerate(items):
            yield item, self.part(done / len(items), (done + 1) / len(items))

    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.seed % 2**63)

    def about(self, name: str) -> "Job":
        """The same job, with a narrower name for the networks that it trains."""
        return replace(self, subject=(*self.subject, name)) if name else self

    def fold(self, number: int, of: int) -> "Job":
        """The part for one of several networks, from 0, that each hold some cases out."""
        name = _("fold %(number)d of %(of)d") % {"number": number + 1, "of": of}
        return self.part(number / of, (number + 1) / of).about(name)


@dataclass(frozen=True)
class Evidence:
    """What a detector finds, before any cost or threshold. Each array is (window,)."""

    deviation: np.ndarray  # from the baseline: about 0 for the usual, 1 at the limit
    odds: dict[str, np.ndarray] = field(default_factory=dict)  # log odds that can flag a window
    classes: dict[str, np.ndarray] = field(default_factory=dict)  # and those that can name it
    # Not by window: the highest of `odds` that healthy windows got when held out of training.
    healthy_odds: np.ndarray = field(default_factory=lambda: np.empty(0))
    commoner: float = 1.0  # how many times as common as machines' faults are those of this kind

    @classmethod
    def gather(cls, windows: Sequence[tuple["Evidence", int]]) -> "Evidence":
        """One model's evidence on some windows, each given by its batch and its place there."""

        def by_class(part: Callable[[Evidence], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
            names = sorted({name for batch, _place in windows for name in part(batch)})
            return {
                name: np.array(
                    [part(b)[name][i] if name in part(b) else -np.inf for b, i in windows]
                )
                for name in names
            }

        return cls(
            np.array([batch.deviation[place] for batch, place in windows]),
            by_class(lambda batch: batch.odds),
            by_class(lambda batch: batch.classes),
            max((batch.healthy_odds for batch, _place in windows), key=len, default=np.empty(0)),
            max((batch.commoner for batch, _place in windows), default=1.0),
        )


class Detector(ABC, Generic[Data, Batch]):
    """A detector is a dataclass of numbers, arrays and such dataclasses, so it saves itself.

    A field named `device`, at any depth, is set to the one that it is loaded on.
    """

    LEARNS_LABELS: ClassVar[bool] = False  # if not, it is given healthy examples alone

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
        return unpack(cls, packed, device=device)
