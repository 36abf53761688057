import numpy as np
import pytest

from ml_core.sensors.gates import Gates


def gates(*shifts):
    """Of three channels, for `normal` and one fault with those mean residuals."""
    centre = np.zeros((2, 3, 3))
    centre[1, 0] = np.arcsinh(shifts)
    return Gates(centre, np.full_like(centre, 0.1), np.full(2, 4.0))


def familiar(of, means, flagged=True):
    summary = np.zeros((1, 3, 3))
    summary[0, 0] = np.arcsinh(means)
    summary[0, :, np.isnan(means)] = np.nan
    return of.familiar(summary, np.ones((1, 3)), np.array([[False, True]]), np.array([flagged]))[
        0, 1
    ]


@pytest.mark.parametrize(
    ("means", "known"),
    [([20, -10, 0], True), ([60, -30, 0], True), ([7, -3.5, 0], True), ([60, -3.5, 0], False)],
)
def test_a_fault_keeps_its_name_when_it_is_milder_or_worse_as_a_whole(means, known):
    assert familiar(gates(20, -10, 0), means) == known


def test_a_faint_fault_raises_nothing_while_its_channel_is_dead():
    faint = gates(0.02, 0.17, 0)
    assert familiar(faint, [0, 0.17, np.nan], flagged=False)
    assert not familiar(faint, [0, np.nan, 0], flagged=False)
