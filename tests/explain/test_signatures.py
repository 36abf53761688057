"""On simulated faults, which says that the grouping works, and nothing of how well on real ones."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from explain import likeness, signatures
from ml_core import model as models
from ml_core.examples import Example
from ml_core.sensors import limits
from ml_core.sensors import simulator as sensors
from ml_core.sound import simulator as sound
from tests import sounds

START_S = 1_800_000_000


def grouped(explained):
    faults, explanations = zip(*explained, strict=True)
    points = likeness.vectors([signatures.of(explanation) for explanation in explanations])
    return sorted([faults[row] for row in group] for group in likeness.groups(points))


@pytest.mark.parametrize("machine_type", ["fan", "slide rail"])
def test_each_sound_fault_is_one_group_across_machines(machine_type, tmp_path):
    def clips(unit, seeds, fault=None):
        def make(seed):
            return sounds.wav(sound.simulate(machine_type, unit, seed, fault, 2.0))

        return sounds.write(tmp_path / str(unit), make, seeds)

    explained = []
    for unit in (1, 2):
        healthy = [Example(p.name, p, "m", ("normal",), p.name) for p in clips(unit, range(12))]
        model = models.fit(healthy, kind="sound")
        for seed, fault in enumerate(sound.FAULTS[machine_type], start=100):
            explained.append((fault, model.explain("m", *clips(unit, [seed], fault))))
    assert grouped(explained) == [[fault] * 2 for fault in sorted(sound.FAULTS[machine_type])]


def test_each_sensor_fault_is_one_group_across_machines_though_two_share_a_channel():
    faults, explained = ["bearing heat", "blockage", "imbalance", "looseness"], []
    for seed in (1, 2):
        healthy = sensors.simulate("pump", START_S, 1500, speed=1.0, seed=seed)
        model = models.fit([Example("a", healthy, "m", ("normal",), "a")], kind="sensors")
        for fault in faults:
            table = sensors.simulate("pump", START_S + 9000, 90, speed=1.0, seed=seed, fault=fault)
            explained.append((fault, model.explain("m", table)))
    assert grouped(explained) == [[fault] * 2 for fault in faults]


@pytest.mark.parametrize(("limit", "way"), [((None, 1.0), "above"), ((9.0, 99.0), "below")])
def test_a_fixed_limit_gives_its_side(limit, way):
    table, crossed = sensors.simulate("pump", START_S, 20, speed=1.0), {sensors.PRESSURE: limit}
    explanation = replace(limits.explain(table, table, crossed), limits=crossed)
    assert signatures.of(explanation) == {f"{way} pressure": 1.0}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(st.sampled_from("ab"), st.floats(0.1, 1)), min_size=1, max_size=8),
    st.booleans(),
)
def test_any_signatures_fall_in_one_group_each_and_a_flat_map_keeps_distances(given, blank):
    given = [signature or ({} if blank else {"a": 1.0}) for signature in given]
    points = likeness.vectors(given)
    assert sorted(np.concatenate(likeness.groups(points))) == list(range(len(given)))
    places = likeness.places(points)
    assert places.shape == (len(given), 2)
    if all(given):
        assert pdist(places) == pytest.approx(pdist(points), abs=0.02)


def test_unlike_groups_lie_apart_on_the_map_however_many_there_are():
    places = likeness.places(likeness.vectors([{key: 1.0} for key in "aaabbbcdef"]))
    assert pdist(places[:3]).max() < 0.01
    assert pdist(places[[0, 3, 6, 7, 8, 9]]).min() > 0.5
