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


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 300)), min_size=1, max_size=12))
def test_no_kept_window_shares_a_row_with_a_held_one_and_every_class_is_kept(runs):
    kinds, lengths = np.array(runs).T
    strata, episodes = np.repeat(kinds, lengths), np.repeat(np.arange(len(runs)), lengths)
    places = np.concatenate([np.arange(length) for length in lengths])
    found = holdout.apart(strata, episodes, places, 10, 3)
    assert sum(held for _kept, held in found).max() <= 1
    for kept, held in found:
        assert set(strata[kept]) == set(strata)
        near = (episodes[kept, None] == episodes[held]) & (
            abs(places[kept, None] - places[held]) < 10
        )
        assert not near.any()


def test_five_episodes_stay_whole_and_one_is_cut_into_blocks():
    episodes, places = np.repeat(np.arange(6), 600), np.tile(np.arange(600), 6)
    for kept, held in holdout.apart(episodes == 5, episodes, places, 10, 3):
        assert set(episodes[kept]) & set(episodes[held]) == {5}
        assert held[episodes == 5].sum() == 200
