"""What a method for photos supplies, and what it is given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch

from ml_core import devices
from ml_core.detector import Detector, Job
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.photos import backbone, memory, palette, weights
from ml_core.photos.backbone import Backbone, Grid
from ml_core.photos.normals import Normals, look_of
from ml_core.photos.training_set import Album, TrainingSet


class Maps(NamedTuple):
    """All that a score depends on, by patch, so that an explanation can mix two photos cheaply."""

    distances: np.ndarray  # (case, patch)
    tints: np.ndarray  # (case, patch)
    looks: np.ndarray  # (case, patch, look feature)
    cells: np.ndarray  # (case, patch, channel): what the method's own `cells` made of them


@dataclass(frozen=True)
class PhotoDetector(Detector[TrainingSet, Maps]):
    """A subclass adds one field, which holds what `learn` returned, by machine."""

    BACKBONE: ClassVar[str] = weights.DEFAULT

    identity: str  # of the backbone, down to the hash of its weights
    machines: dict[str, Normals]
    device: str = field(default="auto", kw_only=True)

    @classmethod
    def fit(cls, data: TrainingSet, job: Job) -> Self:
        found: tuple[Any, ...] = cls.study(data, job)
        return cls(*found, device=job.device)

    @classmethod
    def study(cls, data: TrainingSet, job: Job) -> tuple[str, dict[str, Normals], dict[str, Any]]:
        """The backbone's identity, each machine's normals, and what `learn` made of its album."""
        device = devices.resolve(job.device)
        network = backbone.load(cls.BACKBONE, device, job.part(0, 0.1).progress)
        machines, learned, shortfalls = {}, {}, []
        for machine, part in job.part(0.1, 1).each(data.shots):
            album = data.album(machine, network, part.part(0, 0.7))
            if isinstance(album, str):
                shortfalls.append(album)
                continue
            machines[machine], distances = Normals.fit(album, part.part(0.7, 0.8))
            hints = machines[machine].hints(distances)
            if (found := cls.learn(album, hints, part.part(0.8, 1).about(machine))) is not None:
                learned[machine] = found
            del album  # before the next one is read
        if not machines:
            raise Refusal(shortfalls[0])
        job.notes.extend(shortfalls)
        return network.identity, machines, learned

    @classmethod
    def learn(cls, album: Album, hints: np.ndarray, job: Job) -> Any:
        """From one machine's photos, and the baseline's say on each (photo, patch), as logits."""
        return None

    def cells(self, machine: str, features: np.ndarray, hints: np.ndarray) -> np.ndarray:
        """(patch, channel) of one photo's (patch, feature): what `score` needs of each patch."""
        return np.zeros((len(features), 0))

    def log_odds(self, machine: str, batch: Maps) -> dict[str, np.ndarray]:
        """Of each class that it can name on the machine: (case,), and finite."""
        return {}

    def deviation(self, machine: str, batch: Maps) -> np.ndarray:
        """(case,): the baseline's."""
        looks = batch.looks.mean(axis=1)
        return self.machines[machine].deviation(batch.distances, batch.tints, looks)

    def look(self, machine: str, pixels: np.ndarray, grid: Grid) -> Maps:
        """At one photo's (row, column, colour) bytes."""
        features = self.backbone.features(pixels, grid)
        return self.maps(machine, features, palette.colours_of(pixels, grid))

    def maps(self, machine: str, features: np.ndarray, colours: np.ndarray) -> Maps:
        """Of one photo's (patch, feature) and (patch, 3)."""
        patches = torch.tensor(features, device=self.backbone.device)
        normals = self.machines[machine]
        distances = normals.distances(patches, self._memory(machine))
        tints = palette.tints(colours, normals.palette)
        cells = self.cells(machine, features, normals.hints(distances))
        return Maps(distances[None], tints[None], look_of(features)[None], cells[None])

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
