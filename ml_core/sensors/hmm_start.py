"""Where Baum-Welch starts from: a chain, and a first sharing of the steps among the states."""

import numpy as np

from ml_core.sensors.gaps import squared_distances, weighted_mean
from ml_core.sensors.hmm_trellis import TINY, Trellis

K_MEANS_CANDIDATES = 8
K_MEANS_ROUNDS = 10


def chain(topology: str, states: int, trellis: Trellis) -> tuple[np.ndarray, np.ndarray]:
    """Start and transition probabilities. Baum-Welch keeps their zeros, and so the topology."""
    if not len(trellis.observations):
        raise ValueError("There are no steps to learn from.")
    stay = np.eye(states)
    if topology == "ergodic":
        return np.full(states, 1 / states), (stay + 1 / states) / 2
    if topology == "left-right":
        moves = stay + np.eye(states, k=1) / 2 + np.eye(states, k=2) / 8
        return stay[0], moves / moves.sum(axis=1, keepdims=True)
    raise ValueError(f"There is no topology named {topology}.")


def in_turn(trellis: Trellis, states: int) -> np.ndarray:
    """(cell, state): each sequence passes through the states in equal parts."""
    return np.eye(states)[trellis.step * states // trellis.lengths[trellis.owner]]


def clustered(z: np.ndarray, states: int, seed: int) -> np.ndarray:
    """(cell, state): k-means++ on the measured values of standardised (cell, channel) rows."""
    random, starts = np.random.default_rng(seed), np.nan_to_num(z)

    def distances(centres: np.ndarray) -> np.ndarray:
        return np.nan_to_num(squared_distances(z, centres), posinf=0)

    centres = starts[[random.integers(len(z))]]
    for _ in range(states - 1):
        nearest = distances(centres).min(axis=1, keepdims=True) + TINY
        drawn = random.choice(len(z), K_MEANS_CANDIDATES, p=nearest[:, 0] / nearest.sum())
        left = np.minimum(nearest, distances(starts[drawn])).sum(axis=0)
        centres = np.vstack([centres, starts[drawn[left.argmin()]]])
    for _ in range(K_MEANS_ROUNDS):
        weights = np.eye(states)[distances(centres).argmin(axis=1)]
        centres = weighted_mean(z, weights, centres)
    return weights
