import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.sensors import statistics, yardstick
from ml_core.sensors.yardstick import Healthy, Yardstick, levels, recent

NAN = np.nan


def size_of_mean(windows):
    """A distance that takes no account of how many readings it rests on."""
    return np.abs(statistics.mean(windows.reshape(len(windows), -1), axis=1))[None]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.integers(200, 3000), st.integers(1, 30))
def test_no_window_that_is_learned_from_holds_a_held_out_windows_last_row(count, rows):
    numbered = (np.arange(count)[:, None] + np.arange(rows))[:, :, None].astype(float)
    kept, held, _ = Healthy.split(numbered)
    assert not set(held[:, -1, 0]) & set(kept.ravel())
    assert len(kept) > 0.4 * count
    assert len(held) >= count / 5


def test_wander_is_what_the_history_lacks_of_a_spread_of_one():
    windows = np.random.default_rng(0).normal(size=(500, 30, 3)) * [0.6, 1.2, NAN]
    np.testing.assert_allclose(Healthy.split(windows).wander, [0.8, 0, 0], atol=0.01)


def test_the_latest_readings_are_found_across_gaps_and_one_wild_one_is_left_out():
    windows = np.full((1, 30, 3), NAN)
    windows[0, ::2, 0] = [100] * 5 + [2] * 9 + [1000]
    windows[0, :2, 1] = 3, 5
    mean, count = recent(windows)
    np.testing.assert_array_equal(mean, [[2, 4, NAN]])
    assert count.tolist() == [[10, 2, 0]]


@pytest.mark.parametrize("readings", [1, 3, 10])
def test_a_healthy_level_has_a_spread_of_about_one_from_any_number_of_readings(readings):
    windows = np.random.default_rng(0).normal(size=(4000, readings, 1))
    assert levels(windows, noise=np.ones(1)).std() == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("missing", [0, 0.5, 0.8])
@pytest.mark.parametrize("lost", [(4000, 10, 12), (4000, 1, 12)], ids=["cells", "channels"])
def test_gaps_neither_raise_false_alarms_nor_hide_a_fault(missing, lost):
    random = np.random.default_rng(1)
    fitted = Yardstick.fit(size_of_mean, Healthy.split(random.normal(size=(5000, 10, 12))), random)
    windows = np.where(random.random(lost) < missing, NAN, random.normal(size=(4000, 10, 12)))
    windows = windows[~np.isnan(windows).all(axis=(1, 2))]
    assert (fitted.deviation(size_of_mean, windows) > 1).mean() < 0.01
    assert (fitted.deviation(size_of_mean, windows + 2) > 1).mean() > 0.9


def test_the_limit_comes_from_windows_that_were_held_out():
    healthy = Healthy(np.zeros((80, 1, 1)), np.full((20, 1, 1), 2.0), wander=np.zeros(1))
    fitted = Yardstick.fit(size_of_mean, healthy, np.random.default_rng(0))
    assert fitted.deviation(size_of_mean, healthy.held) == pytest.approx(1 / yardstick.MARGIN)
