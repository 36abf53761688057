"""The numerics under the baseline, on made-up features."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from ml_core.photos import lookalikes, memory, palette
from ml_core.photos.normals import Limit

SEEDS = st.integers(0, 2**32)
CPU = torch.device("cpu")


@given(SEEDS)
def test_distances_are_those_to_the_nearest_entry_that_is_not_barred(seed):
    patches, entries = np.random.default_rng(seed).normal(size=(2, 30, 16)).astype(np.float32)
    found = memory.distances(torch.tensor(patches), memory.recall(entries, CPU), torch.arange(10))
    np.testing.assert_allclose(found, cdist(patches, entries[10:], "cosine").min(axis=1), atol=0.01)


def test_a_rare_patch_is_remembered_though_most_are_not():
    features = 1 + 0.1 * torch.randn((200, 64, 16), generator=torch.Generator().manual_seed(0))
    features[77, 5] = -1
    good = np.arange(200) != 3
    entries = memory.select(features, good, np.zeros(200, bool), seed=0).tolist()
    assert len(entries) == memory.SIZE
    assert [77, 5] in entries
    assert all(photo != 3 for photo, _patch in entries)


@given(SEEDS)
def test_shots_of_one_part_are_one_group(seed):
    random, parts = np.random.default_rng(seed), np.arange(12).repeat(6)
    looks = random.normal(size=(12, 20))[parts] + random.normal(0, 0.05, (72, 20))
    groups = lookalikes.groups(looks, np.arange(72), np.ones(72, bool))
    assert len(set(zip(parts, groups, strict=True))) == len(set(groups)) == 12


@pytest.mark.parametrize(
    ("episodes", "together"), [(np.arange(40) // 4, True), (np.zeros(40), False)]
)
def test_an_episode_stays_whole_unless_it_is_most_of_the_photos(episodes, together):
    looks = np.random.default_rng(0).normal(size=(40, 5))
    groups = lookalikes.groups(looks, episodes, np.ones(40, bool))
    assert (len(set(groups[episodes == 0])) == 1) == together


@given(SEEDS, st.integers(12, 300), st.integers(1, 5))
def test_a_few_odd_photos_among_the_good_do_not_blind_the_limit(seed, count, odd):
    held_out = np.append(np.random.default_rng(seed).normal(0.1, 0.01, count), [0.6] * odd)
    assert Limit.of(held_out, least_room=0.05).deviation(np.array(0.5)) > 1


@given(SEEDS, st.floats(0.5, 1))
def test_exposure_moves_no_colour(seed, gain):
    pixels = np.random.default_rng(seed).integers(60, 255, (8, 8, 3))
    before, after = (palette.colours_of((g * pixels).astype(np.uint8), (4, 4)) for g in (1, gain))
    assert palette.tints(after, palette.palette_of(before)).max() < 2 * palette.STEP
