"""Turning a classifier's held-out outputs into log odds."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def fit_weights(
    inputs: np.ndarray,
    truth: np.ndarray,
    prior: np.ndarray,
    doubt: np.ndarray,
    counts: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Logistic regression of `truth` on (case, input), with the intercept last.

    Held-out cases are few and often separable, so the weights have a Gaussian prior, with standard
    deviations `doubt`, and no input may count against its own class. scikit-learn has neither.
    `counts` is how many cases each is worth.
    """
    design = np.column_stack([inputs, np.ones(len(inputs))])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, strayed = design @ weights, (weights - prior) / doubt
        value = np.sum(counts * (np.logaddexp(0, log_odds) - truth * log_odds))
        slope = design.T @ (counts * (expit(log_odds) - truth))
        return value + strayed @ strayed / 2, slope + strayed / doubt

    bounds = [(0, None)] * inputs.shape[1] + [(None, None)]
    return minimize(loss, prior, jac=True, bounds=bounds, method="L-BFGS-B").x
