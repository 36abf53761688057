"""A self-organising map (Kohonen's batch algorithm) of rows that may have missing values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml_core.sensors.gaps import squared_distances, weighted_mean

ROUNDS = 20
MAX_SIDE = 10
LAST_RADIUS = 0.7  # in units: neighbours still pull on each other, so the map stays smooth


@dataclass(frozen=True)
class Som:
    weights: np.ndarray  # (unit, channel)
    places: np.ndarray  # (unit, 2): each unit's place on a square, from -1 to 1

    @classmethod
    def fit(cls, rows: np.ndarray) -> Self:
        """`rows` is (row, channel), standardised. There are about 5 sqrt(rows) units."""
        side = int(np.clip(round((5 * len(rows) ** 0.5) ** 0.5), 2, MAX_SIDE))
        grid = np.indices((side, side)).reshape(2, -1).T
        apart = ((grid[:, None] - grid) ** 2).sum(axis=2)
        places = grid * 2 / (side - 1) - 1
        weights = places @ _principal_plane(rows)
        for radius in np.geomspace(side / 2, LAST_RADIUS, ROUNDS):
            best = squared_distances(rows, weights).argmin(axis=1)
            weights = weighted_mean(rows, np.exp(-apart / (2 * radius**2))[best], weights)
        return cls(weights, places)

    def locate(self, rows: np.ndarray) -> np.ndarray:
        """(row, 2): the place of each row's best-matching unit, by the channels that it has."""
        return self.places[squared_distances(rows, self.weights).argmin(axis=1)]


def _principal_plane(rows: np.ndarray) -> np.ndarray:
    """(2, channel): a map that starts out flat along the data has no twist to undo."""
    _, lengths, directions = np.linalg.svd(np.nan_to_num(rows), full_matrices=False)
    plane = np.zeros((2, rows.shape[1]))
    plane[: len(lengths)] = (lengths[:, None] * directions)[:2] / len(rows) ** 0.5
    return plane
