import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from ml_core.sensors.som import Som


def sheet(missing):
    """Points of a square, and the same seen through twelve channels."""
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (400, 2))
    rows = np.tanh(points @ np.linalg.qr(random.normal(size=(12, 2)))[0].T * 3)
    return points, np.where(random.random(rows.shape) < missing, np.nan, rows)


@pytest.mark.parametrize("missing", [0, 0.4])
def test_rows_that_are_close_lie_close_on_the_map(missing):
    points, rows = sheet(missing)
    places = Som.fit(rows).locate(rows)
    assert spearmanr(pdist(points), pdist(places)).statistic > 0.9


def test_a_missing_channel_is_not_taken_for_zero():
    som = Som(weights=np.array([[1.0, 0], [2, 9]]), places=np.array([[-1, -1], [1, 1]]))
    assert som.locate(np.array([[2, np.nan], [2, 0]])).tolist() == [[1, 1], [-1, -1]]


def test_one_channel_is_enough():
    rows = np.linspace(-2, 2, 200)[:, None]
    assert np.abs(rows - Som.fit(rows).weights.T).min(axis=1).max() < 0.4
