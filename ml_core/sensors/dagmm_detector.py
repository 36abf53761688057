"""The `som-umap-dagmm`, `umap-dagmm` and `dagmm` methods: the energy of the latest readings."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np

from ml_core.detector import Evidence, Job
from ml_core.sensors import statistics
from ml_core.sensors.dagmm import Dagmm
from ml_core.sensors.detector import History, SensorDetector
from ml_core.sensors.profile import Profile, Windows
from ml_core.sensors.yardstick import RECENT, Healthy, Yardstick, levels, trials


@dataclass(frozen=True)
class Density:
    """Of one machine's healthy levels."""

    noise: np.ndarray  # (channel,): the part of a residual's spread that averages away
    dagmm: Dagmm
    yardstick: Yardstick

    @classmethod
    def fit(cls, profile: Profile, history: History, job: Job, *, som: bool, umap: bool) -> Self:
        random = job.random()
        healthy, noise = Healthy.split(history.windows.residuals), profile.noise
        lessons = (
            healthy.widened(trials(healthy.kept), random) if profile.window > 1 else healthy.kept
        )
        dagmm = Dagmm.fit(levels(lessons, noise), job, som=som, umap=umap)
        return cls(noise, dagmm, Yardstick.fit(partial(_distances, noise, dagmm), healthy, random))

    def deviation(self, windows: np.ndarray) -> np.ndarray:
        return self.yardstick.deviation(partial(_distances, self.noise, self.dagmm), windows)


@dataclass(frozen=True)
class SomUmapDagmmDetector(SensorDetector):
    som: ClassVar[bool] = True
    umap: ClassVar[bool] = True

    densities: dict[str, Density]

    @classmethod
    def learn(cls, profile: Profile, history: History, job: Job) -> Density:
        return Density.fit(profile, history, job, som=cls.som, umap=cls.umap)

    def score(self, machine: str, batch: Windows) -> Evidence:
        return Evidence(self.densities[machine].deviation(batch.residuals))


class UmapDagmmDetector(SomUmapDagmmDetector):
    som = False


class DagmmDetector(UmapDagmmDetector):
    umap = False


def _distances(noise: np.ndarray, dagmm: Dagmm, windows: np.ndarray) -> np.ndarray:
    """(view, window). A row alone has its energy, as published. A window has that of its levels.

    It also has the energy of its latest rows, where roughness shows; and its worst channel's
    error, so that many healthy channels cannot hide one.
    """
    level = levels(windows, noise)
    squares = [dagmm.energy(level)]
    if windows.shape[1] > 1:
        rows = windows[:, -RECENT:]
        energies, measured = np.full(rows.shape[:2], np.nan), ~np.isnan(rows).all(axis=2)
        energies[measured] = dagmm.energy(rows[measured])
        squares.append(np.nan_to_num(statistics.mean(energies, axis=1)))
        squares.append(np.square(dagmm.errors(level)).max(axis=1))
    return np.sqrt(squares)
