"""A memory of patches, and how far other patches are from the nearest one in it."""

from math import ceil

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from ml_core.photos.backbone import fastest_dtype

SIZE = 3072  # patches
AT_RANDOM = 1024  # of them, for what is common; the rest are the least like those before them
FOR_A_NEW_NORMAL = 48
BLOCK = 256  # torch compiles and keeps a routine for each size of product, so sizes must be few
PEAK_PATCHES = 3


def select(features: Tensor, good: np.ndarray, exceptional: np.ndarray, seed: int) -> np.ndarray:
    """(entry, 2): the photo and patch of each that is worth remembering."""
    random, patches = np.random.default_rng(seed % 2**63), features.shape[1]
    ordinary = random.permutation(np.flatnonzero(good & ~exceptional))
    photos = np.concatenate([ordinary, np.flatnonzero(exceptional)])
    everything = np.column_stack([photos.repeat(patches), np.tile(range(patches), len(photos))])
    if len(everything) <= SIZE:
        return everything
    chosen = random.choice(everything, AT_RANDOM, replace=False).tolist()
    quota = np.diff(np.linspace(0, SIZE - AT_RANDOM, len(photos) + 1).astype(int))
    approved = min(FOR_A_NEW_NORMAL, SIZE // max(exceptional.sum(), 1), patches)
    quota[len(ordinary) :] = np.maximum(quota[len(ordinary) :], approved)
    memory = features.new_zeros(
        (AT_RANDOM + quota.sum(), features.shape[2]), dtype=fastest_dtype(features.device)
    )
    memory[:AT_RANDOM] = features[tuple(torch.tensor(chosen).T)]
    for photo, count in zip(photos.tolist(), quota.tolist(), strict=True):
        filled = memory[: ceil(len(chosen) / BLOCK) * BLOCK]
        strangest = distances(features[photo], filled).topk(count).indices
        memory[len(chosen) : len(chosen) + count] = features[photo, strangest]
        chosen += [[photo, patch] for patch in strangest.tolist()]
    return np.array(chosen)


def recall(patches: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """(entry, feature), ready for `distances`."""
    patches = torch.tensor(patches) if isinstance(patches, np.ndarray) else patches
    return normalize(patches.to(device).float()).to(fastest_dtype(device))


def distances(patches: Tensor, memory: Tensor, barred: Tensor | None = None) -> Tensor:
    """(patch,): the cosine distance to the nearest entry, apart from those that are `barred`."""
    likeness = patches.to(memory.dtype) @ memory.T
    if barred is not None:
        likeness[:, barred] = -1
    # Sixteen bits are enough to find the nearest, but not to say how near it is.
    nearest = likeness.max(dim=1).indices  # five times as fast as argmax
    return 1 - cosine_similarity(patches.float(), memory[nearest].float())


def peak(values: np.ndarray) -> np.ndarray:
    """From (case, patch, ...) to (case, ...). A defect is small, so the worst patches count."""
    return np.partition(values, -PEAK_PATCHES, axis=1)[:, -PEAK_PATCHES:].mean(axis=1)
