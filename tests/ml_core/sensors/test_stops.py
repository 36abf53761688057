from dataclasses import replace

import numpy as np
import pytest

from ml_core.sensors.simulator import simulate
from tests.sensors import (
    LATER_S,
    START_S,
    changed,
    fit,
    flagged,
    judge,
    motor,
    speeds,
    states,
    table,
)

STEADY = speeds((1, 2000))
WITH_STOPS = speeds((1, 1000), (0, 400), (1, 1500), (0, 300), (1, 1500), ramp_rows=20)


@pytest.mark.parametrize("history", [STEADY, WITH_STOPS], ids=["never stopped", "stopped"])
@pytest.mark.parametrize("context", [[], ["speed"]])
@pytest.mark.parametrize("ramp_rows", [20, 120])
def test_a_stop_with_its_ramps_and_cooling_is_never_flagged(history, context, ramp_rows):
    fitted = fit(motor(history, lag_rows=150), context=context)
    speed = speeds((1, 200), (0, 2500), (1, 1500), ramp_rows=ramp_rows)
    found = judge(fitted, motor(speed, lag_rows=150, seed=1))
    assert {(each.verdict, each.problem) for each in found} == {("normal", "")}
    assert states(found)[:5] == ["running", "stopping", "off", "starting", "running"]


def test_a_fault_that_is_there_from_the_start_is_flagged_within_two_minutes():
    starting = motor(speeds((0, 100), (1, 500), ramp_rows=20), lag_rows=150)
    shaking = changed(starting, "vibration", lambda values: 1.5 * values)
    assert flagged(judge(fit(motor(STEADY)), shaking)[44:]) == 1


def test_cold_starts_in_the_history_do_not_hide_overheating():
    fitted = fit(motor(speeds((1, 2000), (0, 3000), (1, 6000), ramp_rows=20), lag_rows=900))
    hot = changed(motor(speeds((1, 200))), "temperature", lambda values: values + 8)
    assert flagged(judge(fitted, hot)) == 1


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize(
    "collapsed",
    [["Flow"], ["Speed"], ["Flow", "Pressure"], ["Speed", "Motor current", "Flow", "Pressure"]],
)
def test_a_fault_never_passes_as_off(stops, collapsed):
    fitted = fit(simulate("pump", START_S, 3600, stops=stops))
    readings = simulate("pump", LATER_S, 200, speed=1, fault="imbalance")
    readings = changed(readings, "Vibration", lambda values: 1.5 * values)
    for channel in collapsed:
        readings = changed(readings, channel, lambda values: values / 100)
    assert flagged(judge(fitted, readings)) == 1


def test_a_light_load_is_not_a_stop():
    speed = speeds(*[(1, 300), (0.3, 300)] * 3)
    assert set(states(judge(fit(motor(speed)), motor(speed, seed=1)))) == {"load 1", "load 2"}


def test_the_mains_and_a_temperature_stay_up_in_a_stop():
    def readings(speed):
        noise = np.random.default_rng(0).normal(1, 0.01, (4, len(speed)))
        found = table(a=9 * speed * noise[0], b=speed * noise[1], c=400 * noise[2], d=60 * noise[3])
        return replace(found, units={"c": "V", "d": "°C"})

    assert states(judge(fit(readings(STEADY)), readings(speeds((0, 100))))) == ["off"]


def test_a_long_night_of_zeros_is_off_and_not_stuck():
    def sunshine(days):
        sun = np.tile(np.sin(np.linspace(0, 2 * np.pi, 288)).clip(0), days)
        noise = np.random.default_rng(days).normal(1, 0.02, (3, len(sun)))
        return table(300, light=900 * sun * noise[0], power=sun * noise[1], air=20 * noise[2])

    night = judge(fit(sunshine(5)), sunshine(1))[150:]
    assert {(each.state, each.problem) for each in night} == {("off", "")}


def test_status_bits_and_idle_dosing_lines_are_no_stop():
    rng = np.random.default_rng(0)
    busy = np.repeat(rng.random((3, 100)) < 0.1, 20, axis=1)
    doses = {f"dose {n}": on * rng.normal(5, 0.1, 2000) for n, on in enumerate(busy)}
    readings = table(current=rng.normal(20, 0.3, 2000), open=busy[0], lit=busy[0], **doses)
    assert states(judge(fit(readings), readings)[:200]).count("off") == 0


def test_a_marked_speed_that_never_changed_shows_a_stop_at_zero():
    def readings(speed):
        noise = np.random.default_rng(0).normal(0, 0.02, 300)
        return table(speed=np.full(300, speed), vibration=1 + speed / 1500 + noise)

    assert states(judge(fit(readings(1500), context=["speed"]), readings(0))) == ["off"]


def test_a_dip_in_the_other_channels_does_not_hide_overheating():
    dipping = motor(speeds((1, 100), (0.97, 30), (1, 100), ramp_rows=20))
    hot = changed(dipping, "temperature", lambda values: values + 15)
    assert flagged(judge(fit(motor(STEADY)), hot)) == 1
