"""What every method returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import numpy as np

from ml_core.examples import Span


class Kind(StrEnum):
    SOUND = "sound"
    SENSORS = "sensors"
    PHOTO = "photo"


class Verdict(StrEnum):
    NORMAL = "normal"
    FAULT = "fault"
    UNKNOWN = "unknown"
    NO_DATA = "no_data"


FLAGGED = (Verdict.FAULT, Verdict.UNKNOWN)

# Operating states. A machine with several loads runs in "load 1", "load 2" and so on, lowest first.
OFF, STARTING, STOPPING, RUNNING = "off", "starting", "stopping", "running"
AT_REST = (OFF, STARTING, STOPPING)  # neither a fault nor evidence of health


@dataclass(frozen=True)
class Prediction:
    """The verdict on one clip, or on one window of a long recording or of readings."""

    start: float
    end: float
    verdict: Verdict
    score: float | None = None  # higher is worse; None only for no_data
    threshold: float | None = None  # flagged exactly when the score is above it
    faults: tuple[str, ...] = ()
    clear: bool = False  # so far from the baseline that no classifier or cost makes it normal
    disturbance: bool = False  # flagged, but like the disturbances that people have labelled
    problem: str = ""  # what is wrong with the data, as a short phrase; the rest may be judged
    state: str = ""  # the operating state, where the signal shows one
    chances: Mapping[str, float] = field(default_factory=dict)  # how likely each of its faults is
    # The Evidence of its batch and its place there, so that other costs can be tried on it.
    evidence: tuple[Any, int] | None = field(default=None, compare=False, repr=False)

    @property
    def severity(self) -> float:
        """Orders a recording's windows; one with no data comes below any that was judged."""
        return -1.0 if self.score is None else self.score


@dataclass(frozen=True)
class Picture:
    """A signal as people see it."""

    values: np.ndarray  # (row, column), in dB for sound, and in each channel's unit for readings
    rows: np.ndarray
    columns: np.ndarray


@dataclass(frozen=True)
class Attribution:
    """SHAP values of one named fault's log odds, on the axes of its Explanation."""

    base: float
    output: float
    values: np.ndarray  # (row, column), summing to output - base


@dataclass(frozen=True)
class Explanation:
    """SHAP values of one window's score, with what is needed to show and repeat them."""

    base: float
    output: float
    values: np.ndarray  # (row, column), summing to output - base; positive is worse
    rows: np.ndarray  # band centres in Hz, or channel names
    columns: np.ndarray  # centres, in the units of a Span
    summary: str
    span: Span
    seed: int
    background: tuple[str, ...]  # ids of the healthy examples that stood for "usual"
    signal: Picture
    healthy: Picture  # a healthy clip, or what each channel would usually read at those times
    healthy_id: str = ""
    healthy_span: Span = (0.0, 0.0)
    tolerance: Picture | None = None  # of readings: healthy ones lie this far around `healthy`
    units: dict[str, str] = field(default_factory=dict)
    limits: Mapping[str, tuple[float | None, float | None]] = field(default_factory=dict)
    faults: Mapping[str, Attribution] = field(default_factory=dict)  # of each that was named
    timed: bool = False  # whether columns and spans are times since 1970

    def as_json(self) -> dict[str, Any]:
        return {
            "base": self.base,
            "output": self.output,
            "values": self.values.tolist(),
            "rows": self.rows.tolist(),
            "columns": [iso(c) if self.timed else c for c in self.columns.tolist()],
            "summary": self.summary,
            "seed": self.seed,
            "background": list(self.background),
            "faults": {
                name: {"base": each.base, "output": each.output, "values": each.values.tolist()}
                for name, each in self.faults.items()
            },
            **({"units": self.units} if self.tolerance else {}),
        }


def iso(time_s: float) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat()
