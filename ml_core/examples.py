"""What training reads: labelled stretches of one machine's data."""

from dataclasses import dataclass
from typing import Generic, TypeVar

NORMAL = "normal"
BACKGROUND = "background"  # not normal, and of no known class
DISTURBANCE = "disturbance"  # not normal, and not the machine's doing
RESERVED = frozenset({NORMAL, BACKGROUND, DISTURBANCE, "unknown"})

MIN_HEALTHY = 8  # the fewest healthy windows that a baseline is learned from

# Seconds from the start of a clip. For readings, seconds since 1970, or else row numbers.
Span = tuple[float, float]
INSTANT = (0.0, 0.0)  # the span of a photo
Source = TypeVar("Source")  # a clip's Path, or Readings


@dataclass(frozen=True)
class Example(Generic[Source]):
    id: str  # the caller's name for the file, kept in the model in place of its path
    source: Source
    machine: str
    labels: tuple[str, ...]  # (NORMAL,), (BACKGROUND,), (DISTURBANCE,) or fault names
    episode: str  # examples of one episode are near copies, and never split across folds
    span: Span | None = None  # None for all of it
    exceptional: bool = False  # healthy on someone's word, though it raised an alarm


def canonical(name: str) -> str:
    """A name as it is compared, whatever its letter case and spacing."""
    return " ".join(name.lower().split())
