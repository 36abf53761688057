import numpy as np
from scipy.special import expit

from ml_core.calibration import fit_weights

PRIOR, DOUBT = np.array([1.0, 0.0]), np.array([2.0, 2.0])


def test_many_cases_give_the_true_odds():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(5000, 1))
    truth = rng.random(5000) < expit(3 * inputs[:, 0] - 2)
    np.testing.assert_allclose(fit_weights(inputs, truth, PRIOR, DOUBT), [3, -2], atol=0.2)


def test_a_few_separable_cases_stay_near_the_prior():
    weights = fit_weights(np.array([[-1.0], [1.0]]), np.array([False, True]), PRIOR, DOUBT)
    assert 1 < weights[0] < 3


def test_an_input_never_counts_against_its_class():
    inputs = np.tile([[-1.0], [1.0]], (50, 1))
    assert fit_weights(inputs, inputs[:, 0] < 0, PRIOR, DOUBT)[0] == 0
