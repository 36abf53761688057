import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_core.covariance import SHRINKAGE, Covariance


def correlated(examples, features, seed):
    rng = np.random.default_rng(seed)
    common = rng.normal(size=(examples, 2)) @ rng.normal(size=(2, features))
    return (3 * common + rng.normal(size=(examples, features))).astype(np.float32)


@given(st.integers(3, 20), st.integers(2, 40), st.floats(0, 3), st.integers(0, 99))
def test_it_agrees_with_the_dense_inverse(examples, features, gain_db, seed):
    rows = correlated(examples + 1, features, seed)
    fitted = Covariance.fit(rows[1:], rank=20, gain_db=gain_db)
    dense = (1 - SHRINKAGE) * np.cov(rows[1:].T) + SHRINKAGE * np.diag(fitted.spread**2)
    change = rows[0] - fitted.mean
    expected = np.linalg.solve(dense + gain_db**2, change)
    np.testing.assert_allclose(fitted.weights(change), expected, atol=1e-2 * np.abs(expected).max())
    assert fitted.distance(rows[:1])[0] == pytest.approx(expected @ change / features, rel=1e-2)


def test_a_few_directions_do_nearly_as_well_as_all():
    rows = correlated(500, 60, seed=0)
    few, every = (Covariance.fit(rows[50:], rank=rank).distance(rows[:50]) for rank in (8, 450))
    assert np.corrcoef(few, every)[0, 1] > 0.95


def test_identical_examples_leave_distances_finite():
    fitted = Covariance.fit(np.ones((8, 5), np.float32), rank=8, gain_db=2)
    assert np.isfinite(fitted.distance(np.arange(5.0)[None]))
