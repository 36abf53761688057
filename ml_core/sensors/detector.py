"""What a method for sensor readings supplies, and what it is given.

The grid, operating states, data problems, verdicts and explanations are the same for all methods.

A window's deviation must be finite, and depend on that window alone. Any cell or whole channel may
be NaN, though never the whole window. A verdict is about the window's last rows most of all.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ml_core.detector import Detector, Job
from ml_core.examples import Example
from ml_core.language import gettext as _
from ml_core.sensors.profile import Profile, Windows
from ml_core.tables.table import Readings


@dataclass(frozen=True)
class History:
    """One machine's healthy running, as much of it as bounded memory allows."""

    stretches: list[Windows]  # each a batch of one long window: its rows follow each other
    windows: Windows  # as `score` gets them, in time order, and overlapping
    exceptions: Windows | None = None  # of new normals, which are kept out of the rest

    @property
    def residuals(self) -> np.ndarray:
        """(row, channel) of every stretch, end to end."""
        return np.concatenate([stretch.residuals[0] for stretch in self.stretches])


@dataclass(frozen=True)
class TrainingSet:
    profiles: dict[str, Profile]
    healthy: dict[str, History]
    digest: str
    # By machine: faults, background, disturbances, and what is normal only as an exception.
    labelled: dict[str, list[Example[Readings]]] = field(default_factory=dict)


@dataclass(frozen=True)
class SensorDetector(Detector[TrainingSet, Windows]):
    """A subclass adds one field, which holds what `learn` returned, by machine."""

    machines: dict[str, Profile]

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        learned = {}
        for (machine, profile), part in job.each(data.profiles.items()):
            part.progress(0, _("Learning healthy readings"))
            learned[machine] = cls.learn(profile, data.healthy[machine], part.about(machine))
        return cls(data.profiles, learned)  # type: ignore[call-arg]

    @classmethod
    def learn(cls, profile: Profile, history: History, job: Job) -> Any:
        """From one machine's healthy running."""
        raise NotImplementedError

    def log_odds(self, machine: str, batch: Windows) -> dict[str, np.ndarray]:
        """Of each class that it can name on the machine: (window,), and finite."""
        return {}
