"""What every method returns."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from ml_core.examples import Span


class Kind(StrEnum):
    SOUND = "sound"


class Verdict(StrEnum):
    NORMAL = "normal"
    FAULT = "fault"
    UNKNOWN = "unknown"
    NO_DATA = "no_data"


FLAGGED = (Verdict.FAULT, Verdict.UNKNOWN)


@dataclass(frozen=True)
class Prediction:
    """The verdict on one clip, or on one window of a long recording."""

    start: float
    end: float
    verdict: Verdict
    score: float | None = None  # higher is worse; None only for no_data
    threshold: float | None = None  # flagged exactly when the score is above it
    faults: tuple[str, ...] = ()
    clear: bool = False  # so far from the baseline that no classifier or cost makes it normal
    disturbance: bool = False  # flagged, but like the disturbances that people have labelled
    problem: str = ""  # why there is no data, as a short phrase

    @property
    def severity(self) -> float:
        """Orders a recording's windows; one with no data comes below any that was judged."""
        return -1.0 if self.score is None else self.score


@dataclass(frozen=True)
class Picture:
    """A signal as people see it."""

    values: np.ndarray  # (row, column), in dB for sound
    rows: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True)
class Explanation:
    """SHAP values of one window's score, with what is needed to show and repeat them."""

    base: float
    output: float
    values: np.ndarray  # (row, column), summing to output - base; positive is worse
    rows: np.ndarray  # band centres in Hz
    columns: np.ndarray  # centres, in seconds from the start of the file
    summary: str
    span: Span
    seed: int
    background: tuple[str, ...]  # ids of the healthy examples that stood for "usual"
    signal: Picture
    healthy: Picture
    healthy_id: str
    healthy_span: Span

    def as_json(self) -> dict[str, Any]:
        return {
            "base": self.base,
            "output": self.output,
            "values": self.values.tolist(),
            "rows": self.rows.tolist(),
            "columns": self.columns.tolist(),
            "summary": self.summary,
            "seed": self.seed,
            "background": list(self.background),
        }
