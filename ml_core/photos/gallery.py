"""Good photos kept in the model, to show beside an alarm."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ml_core.photos import reading

MAX_PHOTOS = 200


class Print(NamedTuple):
    """A small copy of a photo."""

    id: str  # of its example
    jpeg: np.ndarray  # bytes
    width: int  # of the original
    height: int

    def pixels(self) -> np.ndarray:
        """(row, column, colour) bytes."""
        return reading.from_jpeg(self.jpeg.tobytes())


@dataclass(frozen=True)
class Gallery:
    prints: list[Print]
    looks: np.ndarray  # (photo, look feature)

    @classmethod
    def of(cls, prints: list[Print], looks: np.ndarray) -> Self:
        """Of too many, each next one is the least like those already chosen."""
        chosen, gaps = [], np.full(len(prints), np.inf)
        for _turn in range(min(len(prints), MAX_PHOTOS)):
            chosen.append(place := int(gaps.argmax()))
            gaps = np.minimum(gaps, np.linalg.norm(looks - looks[place], axis=1))
            gaps[place] = -1
        return cls([prints[place] for place in chosen], looks[chosen])

    def most_like(self, look: np.ndarray) -> Print:
        return self.prints[np.linalg.norm(self.looks - look, axis=1).argmin()]
