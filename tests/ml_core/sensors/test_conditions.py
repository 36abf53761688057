from dataclasses import replace

import numpy as np
import pytest

from ml_core.results import Verdict
from tests.sensors import changed, fit, flagged, judge, motor, speeds, states

TWO_LOADS = speeds(*[(1, 300), (0.5, 300)] * 4)


@pytest.fixture(scope="module", params=[["Speed"], []], ids=["marked", "unmarked"])
def context(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(context):
    return fit(motor(TWO_LOADS, lag_rows=50), context=context)


def test_a_fault_at_half_speed_is_caught_below_the_vibration_of_full_speed(fitted):
    shaking = changed(motor(speeds((0.5, 200)), seed=1), "vibration", lambda values: values + 1)
    assert shaking.values[:, 2].max() < motor(speeds((1, 200))).values[:, 2].min()
    assert flagged(judge(fitted, shaking)) == 1
    summary = fitted.explain("m", shaking).summary
    assert summary.startswith("vibration is ")
    assert float(summary.split()[2]) == pytest.approx(1, abs=0.1)
    assert summary.endswith("above its usual value at this load.")


def test_load_changes_raise_nothing_and_each_load_is_named(fitted):
    found = judge(fitted, motor(speeds((0.5, 200), (1, 450), (0.5, 100)), lag_rows=50, seed=1))
    assert (flagged(found), states(found)) == (0, ["load 1", "load 2", "load 1"])


def test_ramps_and_a_load_between_those_learned_raise_nothing(fitted):
    speed = speeds((1, 200), (0.5, 200), (0.75, 300), (1, 200), ramp_rows=30)
    assert flagged(judge(fitted, motor(speed, lag_rows=50, seed=1))) == 0


def test_readings_that_begin_while_a_temperature_is_settling_raise_nothing(fitted):
    assert flagged(judge(fitted, motor(TWO_LOADS, lag_rows=50, seed=1).take(slice(305, 600)))) == 0


def test_overheating_is_caught_in_a_machine_that_takes_an_hour_to_warm(context):
    fitted = fit(motor(speeds(*[(1, 1500), (0.5, 1500)] * 3), lag_rows=900), context=context)
    later = motor(speeds((1, 500), (0.5, 4000)), lag_rows=900, seed=1)
    assert flagged(judge(fitted, later)) == 0
    hot = changed(later, "temperature", lambda values: values + 10, slice(3500, None))
    assert flagged(judge(fitted, hot)[-190:]) == 1


def test_a_speed_never_seen_is_a_notice_and_no_fault():
    fitted = fit(motor(TWO_LOADS), context=["speed"])
    found = judge(fitted, motor(speeds((1.3, 100))))
    notice = Verdict.NO_DATA, "speed is outside the learned range"
    assert {(each.verdict, each.problem) for each in found} == {notice}


def test_with_no_reading_of_the_speed_the_other_channels_tell_the_load(fitted):
    blind = changed(motor(TWO_LOADS, lag_rows=50, seed=1), "speed", lambda values: np.nan)
    assert flagged(judge(fitted, blind)) == 0
    assert flagged(judge(fitted, changed(blind, "vibration", lambda values: values + 1))) > 0.9


def test_the_air_is_allowed_for_and_frost_is_not_a_stop():
    def outdoors(speed, air):
        warmed = changed(motor(speed, step_s=600), "temperature", lambda values: values + air - 20)
        values = np.column_stack([warmed.values, air])
        return replace(warmed, channels=(*warmed.channels, "air"), values=values)

    days = 15 + 8 * np.sin(np.arange(len(TWO_LOADS)) / 23)
    fitted = fit(outdoors(TWO_LOADS, days), context=["air"])
    cool = outdoors(speeds((1, 100)), np.linspace(8, 9, 100))
    assert flagged(judge(fitted, cool)) == 0
    assert flagged(judge(fitted, changed(cool, "temperature", lambda values: values + 6))) == 1
    frost = judge(fitted, outdoors(speeds((1, 10)), np.zeros(10)))
    assert {each.problem for each in frost} == {"air is outside the learned range"}


def test_a_history_that_never_showed_a_load_change_allows_for_one(context):
    fitted = fit(motor(speeds((1, 450))), motor(speeds((0.5, 400))), context=context)
    speed = speeds((1, 200), (0.5, 600), (1, 600))
    assert flagged(judge(fitted, motor(speed, lag_rows=50, seed=1))) == 0
