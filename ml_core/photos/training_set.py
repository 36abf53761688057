"""Examples as the features that training reads, in an order that only their content decides."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from ml_core import copies
from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import MIN_HEALTHY, NORMAL, Example
from ml_core.language import gettext as _
from ml_core.photos import cache, lookalikes
from ml_core.photos.backbone import Backbone
from ml_core.photos.gallery import Print
from ml_core.photos.seeing import Unusable, digest_of, see

MAX_HEALTHY, MAX_LABELLED = 1000, 300  # photos of one machine, which bound time and memory


class Shot(NamedTuple):
    example: Example[Path]
    digest: str  # of the file

    @property
    def good(self) -> bool:
        return self.example.labels == (NORMAL,)


@dataclass(frozen=True)
class Album:
    """One machine's usable photos. Everything has one entry for each."""

    shots: list[Shot]
    features: torch.Tensor  # (photo, patch, feature) in 16 bits, on the backbone's device
    means: np.ndarray  # (photo, feature)
    colours: np.ndarray  # (photo, patch, 3)
    prints: list[Print]
    groups: np.ndarray  # photos that look alike share a number, and are held out together

    def patches(self, photo: int) -> np.ndarray:
        """(patch, feature)"""
        return self.features[photo].float().cpu().numpy()

    @property
    def good(self) -> np.ndarray:
        return np.array([shot.good for shot in self.shots])

    @property
    def exceptional(self) -> np.ndarray:
        return np.array([shot.good and shot.example.exceptional for shot in self.shots])


@dataclass(frozen=True)
class TrainingSet:
    """By machine. Features are large, so they are read for one machine at a time."""

    shots: dict[str, list[Shot]]

    @property
    def labelled(self) -> bool:
        return not all(shot.good for shots in self.shots.values() for shot in shots)

    @property
    def digest(self) -> str:
        content = [
            (machine, shot.example.labels, shot.digest)
            for machine, shots in self.shots.items()
            for shot in shots
        ]
        return hashlib.sha256(repr(content).encode()).hexdigest()

    def good_alone(self) -> "TrainingSet":
        return TrainingSet({m: [s for s in shots if s.good] for m, shots in self.shots.items()})

    def album(self, machine: str, backbone: Backbone, job: Job) -> Album | str:
        """Or else a sentence on why there are too few photos to learn from."""
        shots: list[Shot] = []
        colours, prints, problems = [], [], Counter[str]()
        features = torch.empty(0)
        for done, shot in enumerate(everything := self.shots[machine]):
            job.progress(done / len(everything), _("Reading photos"))
            try:
                seen = see(shot.example.source, backbone, job.cache, shot.digest)
            except Unusable as unusable:
                problems[str(unusable)] += 1
                continue
            if not shots:
                dtype = torch.half if backbone.dtype == torch.float32 else backbone.dtype
                shape = (len(everything), *seen["features"].shape)
                features = torch.empty(shape, dtype=dtype, device=backbone.device)
            features[len(shots)] = torch.tensor(seen["features"])
            shots.append(shot)
            colours.append(seen["colours"])
            prints.append(Print(shot.example.id, seen["jpeg"], *seen["size"].tolist()))
        cache.trim(job.cache)
        for problem, count in sorted(problems.items()):
            note = _("Photos left out because %(problem)s: %(count)d.")
            job.notes.append(note % {"problem": problem, "count": count})
        good = np.array([shot.good for shot in shots])
        if good.sum() < MIN_HEALTHY:
            return _shortfall(machine, int(good.sum()))
        features = features[: len(shots)]
        means = means_of(features).cpu().numpy()
        episodes = np.array([shot.example.episode for shot in shots])
        groups = lookalikes.groups(means, episodes, good)
        return Album(shots, features, means, np.array(colours), prints, groups)


def means_of(features: torch.Tensor) -> torch.Tensor:
    """(photo, feature). In place, as small results between large copies would pin their memory."""
    means = features.new_empty((len(features), features.shape[2]), dtype=torch.float32)
    for patches, mean in zip(features, means, strict=True):
        torch.mean(patches.float(), dim=0, out=mean)
    return means


def gather(examples: Sequence[Example[Path]], job: Job) -> TrainingSet:
    """A Refusal if a file cannot be opened, or if no machine has enough good photos."""
    if not examples:
        raise Refusal(_("There are no examples; put good photos in a folder named `normal`."))
    found = defaultdict(list)
    for done, example in enumerate(examples):
        job.progress(done / len(examples), _("Reading photos"))
        found[example.machine].append(Shot(example, digest_of(example.source)))
    data = TrainingSet({})
    for machine in sorted(found):
        # Of two copies, one that someone has approved says more.
        found[machine].sort(key=lambda s: (s.digest, not s.example.exceptional, s.example.id))
        shots = copies.distinct(found[machine], job)
        good, others = [s for s in shots if s.good], [s for s in shots if not s.good]
        data.shots[machine] = _thinned(good, MAX_HEALTHY) + _thinned(others, MAX_LABELLED)
    counts = {name: sum(shot.good for shot in shots) for name, shots in data.shots.items()}
    if max(counts.values()) < MIN_HEALTHY:  # known before any weights are fetched
        raise Refusal(_shortfall(*next(iter(counts.items()))))
    return data


def _thinned(shots: list[Shot], most: int) -> list[Shot]:
    """Labels take turns, and approved new normals too, so that the rare ones are all kept."""
    turns, rank = Counter[object](), {}
    for shot in shots:
        turns[kind := (shot.example.labels, shot.example.exceptional)] += 1
        rank[shot.digest] = turns[kind]
    return sorted(sorted(shots, key=lambda s: rank[s.digest])[:most], key=lambda s: s.digest)


def _shortfall(machine: str, count: int) -> str:
    if machine:
        message = _("%(machine)s has %(count)d different good photos, and needs %(least)d.")
    else:
        message = _("There are %(count)d different good photos, and %(least)d are needed.")
    return message % {"machine": machine, "count": count, "least": MIN_HEALTHY}
