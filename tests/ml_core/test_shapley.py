import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_core.shapley import attribute


def test_an_additive_score_gets_its_own_terms():
    terms = np.random.default_rng(0).normal(size=(3, 5))
    base, values = attribute(lambda masks: 2 + (masks * terms).sum(axis=(1, 2)), (3, 5), 999, 0)
    assert base == 2
    np.testing.assert_allclose(values, terms)


def test_two_causes_that_each_suffice_share_the_blame():
    _, values = attribute(lambda masks: 1.0 * (masks[:, 0, 0] | masks[:, 2, 3]), (4, 4), 999, 0)
    assert (values[0, 0], values[2, 3], np.abs(values).sum()) == (0.5, 0.5, 1)


@given(st.integers(1, 6), st.integers(2, 6), st.integers(4, 60), st.integers(-5, 2**40))
def test_values_sum_exactly_on_any_budget(rows, columns, evaluations, seed):
    terms = np.random.default_rng(abs(seed)).normal(size=(rows, columns))

    def game(masks):
        return np.sin((masks * terms).sum(axis=(1, 2)))

    base, values = attribute(game, (rows, columns), evaluations, seed)
    assert base + values.sum() == pytest.approx(np.sin(terms.sum()))


def test_a_single_cell_takes_all_of_the_difference():
    base, values = attribute(lambda masks: 2.0 + 3 * masks[:, 0, 0], (1, 1), 10, seed=0)
    assert (base, values.tolist()) == (2, [[3]])


def test_in_blocks_a_small_budget_goes_to_squares_and_not_to_rows():
    _, values = attribute(lambda masks: 1.0 * masks[:, 5, 2], (16, 16), 10, 0, in_blocks=True)
    rows, columns = np.nonzero(values)
    assert values[5, 2] == values.max()
    assert np.ptp(columns) <= 2 * np.ptp(rows) + 1 < 16
