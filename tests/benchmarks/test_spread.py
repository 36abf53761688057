import pytest

from benchmarks import spread


def test_an_interval_is_students():
    assert spread.interval([1, 2, 3, 4, 5]) == pytest.approx((3, 2.776 * 0.5**0.5), rel=1e-3)


def test_a_small_steady_gain_shows_through_runs_that_differ_widely():
    assert spread.paired([0.1, 0.5, 0.9], [0.11, 0.52, 0.93]) == "+0.020 ± 0.025, p 0.07"
    assert spread.paired([0.25, 0.5], [0.25, 0.5]) == "+0.000 in each"
