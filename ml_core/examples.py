"""What training reads: labelled stretches of one machine's data."""

from dataclasses import dataclass
from pathlib import Path

NORMAL = "normal"
BACKGROUND = "background"  # not normal, and of no known class
DISTURBANCE = "disturbance"  # not normal, and not the machine's doing
RESERVED = frozenset({NORMAL, BACKGROUND, DISTURBANCE, "unknown"})

MIN_HEALTHY = 8  # the fewest healthy windows that a baseline is learned from

Span = tuple[float, float]  # seconds from the start of a file


@dataclass(frozen=True)
class Example:
    id: str  # the caller's name for the file, kept in the model in place of its path
    path: Path
    machine: str
    labels: tuple[str, ...]  # (NORMAL,), (BACKGROUND,), (DISTURBANCE,) or fault names
    episode: str  # examples of one episode are near copies, and never split across folds
    span: Span | None = None  # None for the whole file


def canonical(name: str) -> str:
    """A name as it is compared, whatever its letter case and spacing."""
    return " ".join(name.lower().split())
