import numpy as np
import pytest
from scipy.signal import lfilter

from ml_core.sensors.simulator import MACHINES, simulate
from tests.sensors import LATER_S, START_S, changed, fit, flagged, judge, table


def plant(rows, seed):
    """Two channels that wander together within a tenth of their range, and a quiet third."""
    noise = np.random.default_rng(seed).normal(size=(4, rows))
    shared = lfilter([1], [1, -0.95], noise[0])
    return table(
        inlet=500 + shared + 0.1 * noise[1],
        outlet=900 + shared + 0.1 * noise[2],
        heat=60 + noise[3] / 5,
    )


@pytest.fixture(scope="module")
def fitted():
    return fit(plant(4000, 0))


@pytest.mark.parametrize("gaps", [0, 0.5, 0.8])
def test_healthy_readings_are_not_flagged_though_the_history_had_no_gaps(fitted, gaps):
    readings = plant(4000, 1)
    readings.values[np.random.default_rng(0).random((4000, 3)) < gaps] = np.nan
    assert flagged(judge(fitted, readings)) == 0


def test_a_broken_relation_is_caught_though_each_channel_is_in_range(fitted):
    broken = changed(plant(300, 1), "outlet", lambda values: values + 3)
    assert broken.values[:, 1].max() < plant(4000, 0).values[:, 1].max() + 3
    assert flagged(judge(fitted, broken)) > 0.9


def test_added_noise_is_caught(fitted):
    noisy = changed(plant(300, 1), "heat", lambda values: values + 0.7 * (-1) ** np.arange(300))
    assert flagged(judge(fitted, noisy)[6:]) == 1
    assert fitted.explain("m", noisy).summary == "heat is fluctuating more than usual."


def test_a_slow_drift_is_caught_and_stays_caught(fitted):
    drifting = changed(plant(20_000, 1), "heat", lambda values: values + np.linspace(0, 2, 20_000))
    found = judge(fitted, drifting)
    assert (flagged(found[:100]), flagged(found[1200:])) == (0, 1)


@pytest.mark.parametrize("size", [3, -500, 1e200])
@pytest.mark.parametrize("channel", ["inlet", "heat"])
def test_one_glitch_flags_nothing(fitted, channel, size):
    glitched = changed(plant(200, 1), channel, lambda value: value + size, slice(104, 105))
    assert flagged(judge(fitted, glitched)) == 0


def test_a_glitch_in_training_does_not_widen_the_range():
    fitted = fit(changed(plant(1000, 0), "heat", lambda value: 9999, slice(500, 501)))
    assert flagged(judge(fitted, changed(plant(100, 1), "heat", lambda values: values + 2))) == 1


def test_a_temperature_that_was_still_creeping_may_go_on_but_not_overheat():
    def warming(first, last):
        noise = np.random.default_rng(0).normal(0, 0.02, (2, 400))
        return table(heat=np.linspace(first, last, 400) + noise[0], flow=30 + noise[1])

    fitted = fit(warming(70, 70.5))
    assert flagged(judge(fitted, warming(70.5, 72))) == 0
    assert flagged(judge(fitted, warming(77, 85))) == 1


@pytest.mark.parametrize("machine_type", MACHINES)
def test_the_simulated_faults_are_caught_through_loads_and_stops(machine_type):
    fitted = fit(simulate(machine_type, START_S, 2000))
    assert flagged(judge(fitted, simulate(machine_type, LATER_S + 450, 4000, stops=True))) == 0
    for fault in ("bearing heat", "imbalance", "blockage", "looseness"):
        assert flagged(judge(fitted, simulate(machine_type, LATER_S + 50, 1000, fault=fault))) > 0.8
