"""What is approved, or never seen, must not hide a fault elsewhere. The readings are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.results import FLAGGED
from ml_core.sensors.simulator import SPEED, VIBRATION, simulate


def changed(table, name, change):
    values = table.values.copy()
    values[:, table.channels.index(name)] = change(table.columns([name])[:, 0])
    return replace(table, values=values)


def shaking(speed, times, start_s=50_000):
    return changed(simulate("pump", start_s, 400, speed=speed), VIBRATION, lambda v: v * times)


def fit(*examples, context=(SPEED,)):
    return model.fit(examples, kind="sensors", context={"": context})


def flagged(fitted, table):
    return np.mean([each.verdict in FLAGGED for each in fitted.predict("", table)][10:])


def healthy(table, **options):
    return Example("", table, "", (NORMAL,), "", **options)


def test_a_new_normal_is_allowed_only_as_it_was_approved(tmp_path):
    approved = healthy(shaking(0.5, 1.8, start_s=20_000), exceptional=True)
    fit(healthy(simulate("pump", 0, 4800)), approved).save(tmp_path / "model")
    fitted = model.load(tmp_path / "model")
    assert flagged(fitted, shaking(0.5, 1.8)) == flagged(fitted, shaking(1.0, 1)) == 0
    assert flagged(fitted, shaking(1.0, 1.25)) == flagged(fitted, shaking(0.5, 2.6)) == 1
    assert flagged(fitted, changed(shaking(0.5, 1.8), "Flow", lambda v: v * 0.8)) == 1


def with_air(table, mean):
    air = mean + 5 * np.sin(table.times_us / 3e8)
    warmed = changed(table, "Bearing temperature", lambda v: v + air)
    return replace(warmed, channels=(*table.channels, "Air"), values=np.c_[warmed.values, air])


@pytest.mark.parametrize(("times", "share"), [(1, 0), (2, 1)])
def test_a_heat_wave_is_no_fault_and_hides_none_that_heat_has_no_part_in(times, share):
    fitted = fit(healthy(with_air(simulate("pump", 0, 7200), 20)), context=(SPEED, "Air"))
    hot = with_air(shaking(1.0, times), 45)
    assert flagged(fitted, hot) == share
    assert list(fitted.predict("", hot))[-1].problem == "Air is outside the learned range"


@pytest.mark.parametrize(("times", "share"), [(1, 0), (1.8, 1)])
def test_a_dead_tachometer_leaves_the_machine_watched(times, share):
    fitted = fit(healthy(simulate("pump", 0, 4800)))
    assert flagged(fitted, changed(shaking(1.0, times), SPEED, np.zeros_like)) == share
