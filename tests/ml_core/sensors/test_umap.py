import numpy as np
import pytest
import torch
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

from ml_core.sensors import umap


def dense(graph, size):
    weights = np.zeros((size, size))
    weights[graph.heads, graph.tails] = graph.weights
    return weights


def test_the_graph_is_the_fuzzy_union_of_each_rows_neighbours():
    rows = np.random.default_rng(0).normal(size=(30, 4))
    directed = np.zeros((30, 30))
    for row, distances in enumerate(cdist(rows, rows)):
        nearest = distances.argsort()[1:9]
        beyond = distances[nearest] - distances[nearest].min()
        sigma = brentq(lambda s, d=beyond: np.exp(-d / s).sum() - np.log2(8), 1e-6, 100)
        directed[row, nearest] = np.exp(-beyond / sigma)
    union = 1 - (1 - directed) * (1 - directed.T)
    np.testing.assert_allclose(dense(umap.fuzzy_graph(rows, 8), 30), union, atol=1e-5)


def test_rows_with_no_channel_in_common_are_never_neighbours():
    rows = np.array([[0, np.nan], [0, np.nan], [np.nan, 0], [np.nan, 1]])
    graph = umap.fuzzy_graph(rows)
    assert list(zip(graph.heads, graph.tails, strict=True)) == [(0, 1), (1, 0), (2, 3), (3, 2)]


def test_the_curve_has_the_published_constants():
    assert umap._curve(0.1) == pytest.approx((1.577, 0.895), abs=0.001)


def test_descending_the_loss_keeps_clusters_apart():
    random = np.random.default_rng(1)
    clusters = np.arange(90) % 3
    rows = 8 * np.eye(30)[clusters] + random.normal(size=(90, 30))
    graph = umap.fuzzy_graph(rows)
    projection = torch.tensor(random.normal(size=(30, 2)) / 30, requires_grad=True)

    def embedded(chosen):
        return torch.tensor(rows[chosen]) @ projection

    def purity():
        points = embedded(slice(None))
        return (clusters[torch.cdist(points, points).argsort()[:, 1]] == clusters).mean()

    assert purity() < 0.8
    optimiser = torch.optim.Adam([projection], 0.02)
    for edges in random.choice(len(graph.heads), (100, 128), p=graph.weights / graph.weights.sum()):
        optimiser.zero_grad()
        umap.cross_entropy(embedded(graph.heads[edges]), embedded(graph.tails[edges])).backward()
        optimiser.step()
    assert purity() == 1
