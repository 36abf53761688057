import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import nan_euclidean_distances

from ml_core.sensors.gaps import squared_distances, weighted_mean

cells = st.floats(-100, 100) | st.just(np.nan)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(arrays(float, (5, 3), elements=cells), arrays(float, (4, 3), elements=cells))
def test_distances_agree_with_scikit_learn(rows, others):
    theirs = np.nan_to_num(nan_euclidean_distances(rows, others, squared=True) / 3, nan=np.inf)
    assert_allclose(squared_distances(rows, others), theirs, atol=1e-8)


def test_a_mean_counts_only_what_was_measured():
    rows = np.array([[1, np.nan], [4, 10], [7, np.nan]])
    weights = np.array([[2, 1], [1, 0], [0, 1]])
    assert weighted_mean(rows, weights, otherwise=-1).tolist() == [[2, 10], [4, -1]]
