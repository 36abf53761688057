"""Sorting signatures into groups, and laying them out on a map."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from explain.signatures import Signature

APART = 0.5  # the cosine distance at which two groups have no more in common than not
PUSH, ROUNDS = 0.01, 30


def vectors(signatures: Sequence[Signature]) -> np.ndarray:
    """(signature, feature). Those that blame nothing are like each other, and like no other."""
    filled = [signature or {"": 1.0} for signature in signatures]
    columns = {key: column for column, key in enumerate(sorted(set().union(*filled)))}
    points = np.zeros((len(filled), len(columns)))
    for row, signature in enumerate(filled):
        points[row, [columns[key] for key in signature]] = list(signature.values())
    return points


def groups(points: np.ndarray) -> list[np.ndarray]:
    """The rows of each group, the most typical first. The largest group comes first."""
    numbers = np.ones(len(points))
    if len(points) > 1:
        tree = linkage(pdist(points, "cosine"), "average")
        numbers = fcluster(tree, APART, "distance")
    found = [np.flatnonzero(numbers == number) for number in dict.fromkeys(numbers)]
    return [
        rows[np.argsort(-points[rows] @ points[rows].mean(axis=0), kind="stable")]
        for rows in sorted(found, key=len, reverse=True)
    ]


def places(points: np.ndarray) -> np.ndarray:
    """(signature, 2), about as far from each other as their signatures are."""
    centred = np.pad(points - points.mean(axis=0), ((0, 1), (0, 1)))  # two, however few there are
    _left, _sizes, directions = np.linalg.svd(centred, full_matrices=False)
    flat = centred[:-1] @ directions[:2].T
    # That projection can lay unlike groups on top of each other. Guttman's transform parts them,
    # given a slight push in some direction that like signatures share.
    flat += PUSH * centred[:-1] @ np.random.default_rng(0).normal(size=(centred.shape[1], 2))
    wanted = pdist(points)
    for _ in range(ROUNDS):
        pull = squareform(wanted / np.maximum(pdist(flat), 1e-12))
        flat = (pull.sum(axis=1, keepdims=True) * flat - pull @ flat) / len(flat)
    return flat
