import numpy as np

from ml_core.watching import drift
from tests.sketches import sketch


def between(seed=0, learned=30, recent=48, steady=0, **change):
    random = np.random.default_rng(seed)
    before = [sketch(random) for _ in range(learned)]
    after = [sketch(random, **change) for _ in range(recent)]
    return drift.between(before, after + [sketch(random) for _ in range(steady)])


def moved(found):
    return [each["name"] for each in found["levels"] if each["moved"]]


def test_a_steady_machine_never_drifts():
    for seed in range(200):
        found = between(seed, learned=8, recent=drift.MIN_RECENT)
        assert not moved(found)
        assert not found["scores"]["moved"]


def test_a_lasting_change_is_named_in_its_unit():
    found = between(shift=np.array([0, -8, 0]))
    assert (moved(found), found["even"]) == (["b"], False)
    first = found["levels"][0]
    assert (round(first["then"]), round(first["now"]), first["unit"]) == (0, -8, "dB")
    assert between(shift=8)["even"]


def test_a_passing_or_slight_change_is_none():
    assert not moved(between(shift=20, recent=24, steady=24))
    assert not moved(between(shift=2))


def test_scores_drift_only_near_the_limit():
    assert [between(score=score)["scores"]["moved"] for score in (0.6, 0.9)] == [False, True]


def test_a_few_samples_tell_nothing():
    assert between(shift=20, recent=drift.MIN_RECENT - 1) is None
