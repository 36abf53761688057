"""UMAP's fuzzy neighbour graph (McInnes et al. 2018), and its loss on a network's embedding."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import curve_fit
from torch import Tensor

from ml_core.sensors.gaps import squared_distances

N_NEIGHBORS = 15
MIN_DIST = 0.1
NEGATIVES = 5  # rows pushed away for each neighbour pulled close


class Graph(NamedTuple):
    heads: np.ndarray  # (edge,) row numbers; each edge is here in both directions
    tails: np.ndarray
    weights: np.ndarray  # (edge,): how surely the two rows are neighbours, from 0 to 1


def fuzzy_graph(rows: np.ndarray, n_neighbors: int = N_NEIGHBORS) -> Graph:
    """Of (row, channel) values with gaps. All pairs are compared: give a few thousand at most."""
    apart = np.sqrt(squared_distances(rows, rows))
    np.fill_diagonal(apart, np.inf)
    count = min(n_neighbors, len(rows) - 1)
    nearest = np.argpartition(apart, count - 1, axis=1)[:, :count]
    directed = np.zeros_like(apart)
    np.put_along_axis(directed, nearest, _memberships(np.take_along_axis(apart, nearest, 1)), 1)
    either = directed + directed.T - directed * directed.T
    heads, tails = either.nonzero()
    return Graph(heads, tails, either[heads, tails])


def cross_entropy(heads: Tensor, tails: Tensor, min_dist: float = MIN_DIST) -> Tensor:
    """Of (edge, 2) embedded ends of edges drawn by weight; other edges' tails are the negatives."""
    a, b = _curve(min_dist)
    others = torch.stack([tails.roll(shift, 0) for shift in range(NEGATIVES + 1)])
    # Two points at distance d are neighbours with probability q = 1 / (1 + a d^2b).
    odds_against = a * ((heads - others).square().sum(dim=2) + 1e-4) ** b
    attraction, repulsion = odds_against[0].log1p(), odds_against[1:].reciprocal().log1p()
    return (attraction + repulsion.sum(dim=0)).mean() / (NEGATIVES + 1)


def _memberships(distances: np.ndarray) -> np.ndarray:
    """exp(-(d - rho) / sigma), with each row's sigma set so that they sum to log2(neighbours)."""
    rho = distances.min(axis=1, keepdims=True)
    beyond = distances - np.where(np.isfinite(rho), rho, 0)
    log_sigma, wanted = np.zeros_like(rho), np.log2(distances.shape[1])
    for stride in 8 * 0.5 ** np.arange(24):
        total = np.exp(-beyond / np.exp(log_sigma)).sum(axis=1, keepdims=True)
        log_sigma += np.where(total > wanted, -stride, stride)
    return np.exp(-beyond / np.exp(log_sigma))


@cache
def _curve(min_dist: float) -> tuple[float, float]:
    """a and b, so that q is about 1 up to `min_dist`, and then falls exponentially."""
    d = np.linspace(0, 3, 300)
    wanted = np.exp(-np.maximum(d - min_dist, 0))
    (a, b), _ = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), d, wanted)
    return float(a), float(b)
