import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core import alarming
from ml_core.evaluation import intervals


def test_five_of_five_is_not_certainty():
    found = intervals.share(np.ones(5))
    assert (found.low, found.high) == pytest.approx((0.566, 1), abs=0.001)


def test_no_alarm_in_a_short_while_says_little():
    found = intervals.rate(0, exposure=0.01)
    assert (found.value, found.low, found.high) == pytest.approx((0, 0, 368.9), abs=0.1)


def test_the_interval_of_a_mean_holds_it_nineteen_times_in_twenty():
    found = map(intervals.mean, np.random.default_rng(0).exponential(size=(100, 80)))
    assert 88 <= sum(each.low <= 1 <= each.high for each in found) < 100


def test_normal_differences_get_the_t_test_and_others_do_not():
    live = np.random.default_rng(0).normal(size=30)
    shifted = intervals.change(live, live[::-1] + 2)
    assert (shifted.test, shifted.sign) == ("t", 1)
    few = intervals.change(np.zeros(30), np.r_[-np.ones(6), np.zeros(24)])
    assert (few.test, few.p, few.sign) == ("permutation", 2 / 2**6, -1)


@settings(derandomize=True, max_examples=100)
@given(st.lists(st.floats(0, 3), min_size=1, max_size=12), st.floats(0, 3))
def test_a_run_has_an_onset_just_when_its_alarm_score_is_past_the_threshold(scores, threshold):
    onsets = alarming.onsets(np.array(scores) > threshold)
    assert (alarming.alarm_score(np.array(scores)) > threshold) == bool(len(onsets))


def test_three_episodes_show_no_change_however_alike():
    assert intervals.change(np.zeros(3), np.array([1, 1.1, 1.2])).sign == 0
