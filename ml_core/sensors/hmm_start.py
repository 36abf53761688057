"""Where Baum-Welch starts from: a chain, and a first sharing of the steps among the states."""

import numpy as np

from ml_core.sensors.hmm_trellis import Trellis

MIN_WEIGHT = 1e-8  # in steps: a state with less is empty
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
    random, observed = np.random.default_rng(seed), ~np.isnan(z)
    known = np.where(observed, z, 0)
    lengths = (known**2).sum(axis=1, keepdims=True)

    def distances(centres: np.ndarray) -> np.ndarray:
        return np.maximum(lengths - 2 * known @ centres.T + observed @ centres.T**2, 0)

    centres = known[[random.integers(len(z))]]
    for _ in range(states - 1):
        nearest = distances(centres).min(axis=1, keepdims=True) + MIN_WEIGHT
        candidates = known[random.choice(len(z), 8, p=nearest[:, 0] / nearest.sum())]
        left = np.minimum(nearest, distances(candidates)).sum(axis=0)
        centres = np.vstack([centres, candidates[left.argmin()]])
    for _ in range(K_MEANS_ROUNDS):
        weights = np.eye(states)[distances(centres).argmin(axis=1)]
        centres = weighted_mean(z, weights, centres)
    return weights


def weighted_mean(
    rows: np.ndarray, weights: np.ndarray, otherwise: np.ndarray | float
) -> np.ndarray:
    """(state, channel) from (row, channel) and (row, state), over the values that are not NaN."""
    observed = ~np.isnan(rows)
    sums, totals = weights.T @ np.where(observed, rows, 0), weights.T @ observed
    return np.divide(sums, totals, out=np.full_like(sums, otherwise), where=totals > MIN_WEIGHT)
