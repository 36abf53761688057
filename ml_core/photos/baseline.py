"""The detector that needs good photos alone: distances to normal patches."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np
import torch

from ml_core import devices
from ml_core.detector import Detector, Evidence, Job
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.packing import Packed
from ml_core.photos import backbone, memory, palette, weights
from ml_core.photos.backbone import Backbone, Grid
from ml_core.photos.jury import Jury
from ml_core.photos.normals import Normals, look_of
from ml_core.photos.training_set import Album, TrainingSet


class Maps(NamedTuple):
    """All that a score depends on, by patch, so that an explanation can mix two photos cheaply."""

    distances: np.ndarray  # (case, patch)
    tints: np.ndarray  # (case, patch)
    looks: np.ndarray  # (case, patch, look feature)
    cells: np.ndarray  # (case, patch, channel): what the machine's classifier reads, if it has one


@dataclass(frozen=True)
class Baseline(Detector[TrainingSet, Maps]):
    BACKBONE: ClassVar[str] = weights.DEFAULT

    identity: str  # of the backbone, down to the hash of its weights
    machines: dict[str, Normals]
    juries: dict[str, Jury]  # by machine; one with no labels gets its baseline's scores, exactly
    device: str = "auto"

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        network = backbone.load(
            cls.BACKBONE, devices.resolve(job.device), job.part(0, 0.1).progress
        )
        detector, shortfalls = cls(network.identity, {}, {}, job.device), []
        edges = np.linspace(0.1, 1, len(data.shots) + 1).tolist()
        for machine, start, end in zip(data.shots, edges, edges[1:], strict=False):
            part = job.part(start, end).about(machine)
            album = data.album(machine, network, part.part(0, 0.7))
            if isinstance(album, str):
                shortfalls.append(album)
                continue
            normals, distances = Normals.fit(album, part.part(0.7, 0.8))
            detector.machines[machine] = normals
            if jury := cls.teach(album, normals.hints(distances), part.part(0.8, 1)):
                detector.juries[machine] = jury
            del album  # before the next one is read
        if not detector.machines:
            raise Refusal(shortfalls[0])
        job.notes.extend(shortfalls)
        return detector

    @classmethod
    def teach(cls, album: Album, hints: np.ndarray, job: Job) -> Jury | None:
        return None

    def look(self, machine: str, pixels: np.ndarray, grid: Grid) -> Maps:
        """At one photo's (row, column, colour) bytes."""
        features = self.backbone.features(pixels, grid)
        return self.maps(machine, features, palette.colours_of(pixels, grid))

    def maps(self, machine: str, features: np.ndarray, colours: np.ndarray) -> Maps:
        """Of one photo's (patch, feature) and (patch, 3)."""
        patches = torch.tensor(features, device=self.backbone.device)
        normals, jury = self.machines[machine], self.juries.get(machine)
        distances = normals.distances(patches, self._memory(machine))
        tints = palette.tints(colours, normals.palette)
        cells = (
            jury.cells(features, normals.hints(distances)) if jury else np.zeros((len(features), 0))
        )
        return Maps(distances[None], tints[None], look_of(features)[None], cells[None])

    def score(self, machine: str, batch: Maps) -> Evidence:
        looks = batch.looks.mean(axis=1)
        deviation = self.machines[machine].deviation(batch.distances, batch.tints, looks)
        if jury := self.juries.get(machine):
            return jury.evidence(deviation, batch.cells)
        return Evidence(deviation)

    @property
    def classes(self) -> list[str]:
        return sorted({name for each in self.juries.values() for name in each.stage.outputs[1:]})

    @cached_property
    def backbone(self) -> Backbone:
        network = backbone.load(self.BACKBONE, devices.resolve(self.device))
        if network.identity != self.identity:
            message = _("%(name)s: this model was made with other weights; train it again.")
            raise Refusal(message % {"name": network.path})
        return network

    def _memory(self, machine: str) -> torch.Tensor:
        if machine not in self._recalled:
            patches = self.machines[machine].patches
            self._recalled[machine] = memory.recall(patches, self.backbone.device)
        return self._recalled[machine]

    @cached_property
    def _recalled(self) -> dict[str, torch.Tensor]:
        return {}

    @classmethod
    def load(cls, packed: Packed, device: str = "auto") -> Self:
        return replace(super().load(packed), device=device)
