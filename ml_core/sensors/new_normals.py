"""Ways of running that raised an alarm, and that people then approved as healthy.

They are kept as examples beside the baseline. Folded into it, one of them would widen a channel's
range at every load, and hide faults that no one approved.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_KEPT = 200
ALIKE = 0.4  # of the limit: a window that is so near one already kept adds nothing


class Looks(NamedTuple):
    """The latest rows of some windows. Each is (window, channel)."""

    values: np.ndarray
    residuals: np.ndarray
    roughness: np.ndarray


@dataclass(frozen=True)
class NewNormals:
    kept: Looks
    unit: np.ndarray  # (channel,): a healthy spread, in the channel's unit
    level_limit: np.ndarray
    roughness_limit: np.ndarray

    @classmethod
    def fit(cls, looks: Looks, unit: np.ndarray, limits: np.ndarray) -> "NewNormals | None":
        """Keeps the window that is least like those kept so far, until all are alike."""
        if not len(looks.values):
            return None

        def keeping(places: list[int]) -> NewNormals:
            return cls(Looks(*(part[places] for part in looks)), unit, limits[0], limits[-1])

        places, apart = [0], keeping([0]).deviation(looks)
        while len(places) < MAX_KEPT and apart.max() > ALIKE:
            places.append(int(apart.argmax()))
            apart = np.minimum(apart, keeping(places[-1:]).deviation(looks))
        return keeping(places)

    def deviation(self, looks: Looks) -> np.ndarray:
        """(window,) from the nearest that is kept: 1 at the limit, as for the baseline."""
        nearest = np.full(len(looks.values), np.inf)
        for values, residuals, roughness in zip(*self.kept, strict=True):
            shift = np.abs(looks.residuals - np.nan_to_num(residuals))
            # What was odd must also read as it did, or the same excess would pass at any load.
            odd = np.abs(residuals) > self.level_limit / 2
            shift = np.where(odd, np.fmax(shift, np.abs(looks.values - values) / self.unit), shift)
            rougher = (looks.roughness / np.fmax(roughness, 1) - 1) / self.roughness_limit
            worst = np.fmax.reduce(np.fmax(shift / self.level_limit, rougher), axis=1, initial=0)
            # With the odd channel silent, nothing shows that this is that way of running.
            shown = ~(odd & np.isnan(looks.values)).any(axis=1)
            nearest = np.where(shown, np.minimum(nearest, worst), nearest)
        return nearest
