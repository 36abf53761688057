"""What one machine's good photos look like, patch by patch and as a whole."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import torch
from scipy.spatial.distance import cdist

from ml_core import holdout
from ml_core.detector import Job
from ml_core.language import gettext as _
from ml_core.photos import memory, palette
from ml_core.photos.gallery import Gallery
from ml_core.photos.training_set import Album

LOOK_FEATURES = 96
TINT_FOLDS = 4
HINT = 3.0  # the logit of a patch at the limit
SPREADS, RARE, MOST_STRETCH = 3.5, 0.99, 1.5
MEDIAN_SIZE = 0.6744897501960817  # of a standard normal; scipy.stats is slow to import for it
# Times a distance from an approved novelty, whose few examples do not show its variety.
LEEWAY = 0.6
# Cosine distances that a modest change of light, focus or position stays under.
LEAST_PATCH_ROOM, LEAST_LOOK_ROOM = 0.11, 0.2
LEAST_TINT_ROOM = 0.18  # a log ratio of colours, above what a warmer lamp does


class Limit(NamedTuple):
    usual: float
    room: float  # from there to the limit

    @classmethod
    def of(cls, held_out: np.ndarray, least_room: float) -> Self:
        """It minds neither a defect or two that were filed as good, nor a rare kind of part."""
        usual = float(np.median(held_out))
        spread = np.median(np.abs(held_out - usual)) / MEDIAN_SIZE * (1 + 8 / len(held_out))
        rare = np.quantile(held_out, min(RARE, 1 - 2 / len(held_out)), method="lower") - usual
        room = max(SPREADS * spread, least_room)
        return cls(usual, float(np.clip(rare, room, MOST_STRETCH * room)))

    def deviation(self, values: np.ndarray) -> np.ndarray:
        return (values - self.usual) / self.room


@dataclass(frozen=True)
class Normals:
    patches: np.ndarray  # (entry, feature)
    approved: np.ndarray  # the entries that show what is new in a new normal
    patch_limit: Limit
    looks: np.ndarray  # (photo, look feature): the mean over each one's patches
    look_limit: Limit
    palette: np.ndarray  # (colour, 3)
    tint_limit: Limit
    gallery: Gallery

    @classmethod
    def fit(cls, album: Album, job: Job) -> tuple[Self, np.ndarray]:
        """Also each photo's (photo, patch) distances, with its look-alikes out of the memory."""
        good, features, device = album.good, album.features, album.features.device
        job.progress(0, _("Learning what is normal"))
        entries = memory.select(features, good, album.exceptional, job.seed)
        patches = features[tuple(torch.tensor(entries).T)]
        recalled, owners = memory.recall(patches, device), album.groups[entries[:, 0]]
        distances = np.zeros(features.shape[:2], np.float32)
        for photo, group in enumerate(album.groups):
            job.progress(0.4 + 0.6 * photo / len(good), _("Learning what is normal"))
            barred = torch.tensor(np.flatnonzero(owners == group), device=device)
            distances[photo] = memory.distances(features[photo], recalled, barred).cpu()

        places = np.flatnonzero(good)
        looks, groups = look_of(album.means[good]), album.groups[good]
        gaps = np.where(groups[:, None] == groups, np.inf, cdist(looks, looks)).min(axis=1)
        colours = album.colours[good]
        tints = holdout.held_out(
            holdout.assign(groups.tolist(), TINT_FOLDS),
            lambda kept, held: palette.tints(colours[held], palette.palette_of(colours[kept])),
        )
        # A new normal is unlike the rest by definition, and must not loosen the limits for them.
        ordinary = ~album.exceptional[good]
        ordinary |= 2 * ordinary.sum() < len(ordinary)
        limit = Limit.of(memory.peak(distances[good][ordinary]), LEAST_PATCH_ROOM)
        novel = album.exceptional[:, None] & (limit.deviation(distances) > 1)
        blends = palette.blends_of(album.colours[album.exceptional])  # one photo shows too few
        normals = cls(
            patches.half().cpu().numpy(),
            np.flatnonzero(novel[tuple(entries.T)]),
            limit,
            looks,
            Limit.of(gaps[ordinary], LEAST_LOOK_ROOM),
            palette.palette_of(np.vstack([*colours, blends])),
            Limit.of(memory.peak(tints[ordinary]), LEAST_TINT_ROOM),
            Gallery.of([album.prints[place] for place in places], looks),
        )
        return normals, distances

    def distances(self, patches: torch.Tensor, recalled: torch.Tensor) -> np.ndarray:
        """(patch,) of (patch, feature). `recalled` is its own memory, on their device."""
        found = memory.distances(patches, recalled)
        if len(self.approved):
            found = found.minimum(
                LEEWAY * memory.distances(patches, recalled[self.approved.tolist()])
            )
        return found.cpu().numpy()

    def deviation(self, distances: np.ndarray, tints: np.ndarray, looks: np.ndarray) -> np.ndarray:
        """(case,): the worst of three views, from (case, patch) twice and (case, look feature).

        The first two find what no good photo has, and the last what this one lacks.
        """
        views = (
            self.patch_limit.deviation(memory.peak(distances)),
            self.tint_limit.deviation(memory.peak(tints)),
            self.look_limit.deviation(cdist(looks, self.looks).min(axis=1)),
        )
        return np.max(views, axis=0)

    def hints(self, distances: np.ndarray) -> np.ndarray:
        """Distances as logits. Past the limit, stranger is no surer a known fault."""
        return HINT * np.minimum(self.patch_limit.deviation(distances), 1)


def look_of(features: np.ndarray) -> np.ndarray:
    """(..., feature) with fewer features, and about the same distances between them."""
    return features.astype(np.float32) @ _projection(features.shape[-1])


@cache
def _projection(features: int) -> np.ndarray:
    # This generator's stream is frozen by numpy, so saved models go on meaning the same.
    weights = np.random.RandomState(0).normal(0, LOOK_FEATURES**-0.5, (features, LOOK_FEATURES))
    return weights.astype(np.float32)
