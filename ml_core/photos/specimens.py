"""What each class's defects looked like. A head is sure of things that it has never met."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml_core.photos.head import TOP

MARGIN, RARE = 1.25, 0.95
LEAST_REACH = 0.4  # a cosine distance, for a class whose examples are too few to show their variety


@dataclass(frozen=True)
class Specimens:
    patches: np.ndarray  # (specimen, feature), of about unit length
    reach: float  # how far from the nearest a patch is still of their kind

    @classmethod
    def of(cls, patches: np.ndarray, groups: np.ndarray) -> Self:
        """From the (photo, top, feature) patches that spoke for the class in its own photos."""
        flat = patches.reshape(-1, patches.shape[2])
        apart = groups[:, None, None] != groups.repeat(TOP)
        gaps = np.where(apart, 1 - patches @ flat.T, np.inf).min(axis=(1, 2))
        seen = np.quantile(gaps, RARE, method="lower") if apart.any() else 0
        return cls(flat.astype(np.float16), max(MARGIN * float(seen), LEAST_REACH))

    def gaps(self, features: np.ndarray) -> np.ndarray:
        """(patch,) of (patch, feature): 1 at the end of their reach."""
        return (1 - (features @ self.patches.astype(np.float32).T).max(axis=1)) / self.reach
