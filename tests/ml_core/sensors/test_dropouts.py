from dataclasses import replace

import numpy as np
import pytest

from ml_core.results import Verdict
from ml_core.sensors.simulator import simulate
from tests.sensors import LATER_S, START_S, changed, fit, flagged, judge, table


@pytest.fixture(scope="module")
def fitted():
    return fit(simulate("pump", START_S, 2400))


def pump(rows=3000, **options):
    return simulate("pump", LATER_S, rows, fault_start_s=LATER_S + 100, **options)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_a_stuck_sensor_is_one_lasting_problem_and_no_fault(fitted, gaps):
    readings = pump(fault="stuck sensor", gaps=gaps)
    found = [each for each in judge(fitted, readings)[26:] if each.score is not None]
    value = np.nanmax(readings.columns(["Pressure"])[101:])
    assert {each.problem for each in found} == {f"Pressure is stuck at {value:.4g} bar"}
    assert flagged(found) == 0


def test_the_others_are_judged_while_one_is_dead(fitted):
    readings = pump(1000, fault="dead sensor")
    found = judge(fitted, changed(readings, "Vibration", lambda v: v + 1, slice(500, None)))
    assert {each.problem for each in found[25:]} == {"Flow has stopped reporting"}
    assert (flagged(found[:100]), flagged(found[102:130])) == (0, 1)


def test_a_reading_pinned_beyond_the_healthy_range_is_still_flagged(fitted):
    last = judge(fitted, changed(pump(200), "Vibration", lambda values: 20))[-1]
    assert (last.verdict, last.problem) == (Verdict.UNKNOWN, "Vibration is stuck at 20 mm/s")


def test_a_frozen_feed_is_no_data(fitted):
    readings = pump(400)
    frozen = replace(readings, values=readings.values[np.minimum(np.arange(400), 100)])
    found = {(each.verdict, each.problem) for each in judge(fitted, frozen)[25:]}
    assert found == {(Verdict.NO_DATA, "Every reading is frozen")}


def test_a_stuck_sensor_does_not_hide_a_stop(fitted):
    found = judge(fitted, pump(3600, fault="stuck sensor", stops=True))
    assert (flagged(found), found[-1].state) == (0, "off")


def test_a_coarse_channel_may_repeat_itself_but_not_for_ever():
    def readings(rows, seed):
        noise = np.random.default_rng(seed).normal(size=(2, rows))
        return table(coarse=np.round(30 + 0.35 * noise[0]), fine=noise[1])

    fitted = fit(readings(600, 0))
    assert {each.problem for each in judge(fitted, readings(10_000, 1))} == {""}
    stuck = changed(readings(1000, 1), "coarse", lambda values: 30)
    assert judge(fitted, stuck)[-1].problem == "coarse is stuck at 30"
