import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ml_core import holdout


def test_episodes_stay_whole_when_there_are_enough():
    episodes = np.repeat(list("abcdef"), 3)
    folds = holdout.assign(episodes.tolist(), 3)
    assert [len(set(folds[episodes == name])) for name in "abcdef"] == [1] * 6
    assert np.bincount(folds).tolist() == [6, 6, 6]


def test_a_single_episode_is_cut_into_contiguous_blocks():
    assert holdout.assign(["a"] * 10, 5).tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


@given(st.lists(st.integers(0, 6), min_size=2, max_size=40), st.integers(2, 10))
def test_each_window_is_measured_once_without_itself(episodes, count):
    windows = np.arange(len(episodes))

    def measure(kept, held):
        assert kept.any()
        assert not (kept & held).any()
        return windows[held]

    assert holdout.held_out(holdout.assign(episodes, count), measure).tolist() == windows.tolist()
