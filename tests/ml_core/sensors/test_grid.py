import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.sensors import grid
from ml_core.tables.table import US, Table


def at(times_s, values):
    values = np.asarray(values, float).reshape(len(times_s), -1)
    names = tuple(f"c{column}" for column in range(values.shape[1]))
    return Table((np.asarray(times_s) * US).round().astype(np.int64), names, values)


@pytest.mark.parametrize("step_s", [1, 7, 60, 600, 7200])
def test_a_jittered_clock_with_blank_cells_keeps_its_step(step_s):
    rng = np.random.default_rng(0)
    times_s = step_s * (np.arange(1, 500) + rng.uniform(-0.2, 0.2, 499))
    values = np.where(rng.random((499, 3)) < 0.6, np.nan, 1)
    assert grid.step_of(at(times_s, values)) == pytest.approx(step_s, rel=0.03)


def test_tags_with_their_own_times_call_for_their_own_rate():
    times_s = (60 * np.arange(100)[:, None] + [0, 0.3, 2]).ravel()
    assert grid.step_of(at(times_s, np.tile(np.where(np.eye(3), 1, np.nan), (100, 1)))) == 60


def test_the_fastest_channel_sets_the_step_down_to_a_second():
    values = np.ones((600, 3))
    values[np.arange(600) % 30 > 0, 1:] = np.nan
    assert grid.step_of(at(np.arange(600) * 2, values)) == 2
    assert grid.step_of(at(np.arange(600) / 10, values)) == 1


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.integers(1, 20), st.integers(1, 40))
def test_a_step_holds_the_mean_of_its_readings_however_they_come(seed, step_s, rows):
    rng = np.random.default_rng(seed)
    times_s = np.sort(rng.choice(2000, 80, replace=False)) / 10
    values = np.where(rng.random(80) < 0.3, np.nan, rng.normal(size=80))
    tables = [at(times_s, values).take(slice(row, row + rows)) for row in range(0, 80, rows)]
    first, *rest = grid.averaged(tables, ["C0", "absent"], step_s)
    found = sum(rest, first).even()
    assert np.isnan(found.values[:, 1]).all()
    assert found.steps[[0, -1]].tolist() == (times_s[[0, -1]] // step_s).tolist()
    for step, last_s, value in zip(found.steps, found.last_s, found.values[:, 0], strict=True):
        inside = times_s // step_s == step
        measured = values[inside & ~np.isnan(values)]
        assert value == pytest.approx(measured.mean() if len(measured) else np.nan, nan_ok=True)
        assert last_s == pytest.approx(times_s[inside][-1] if inside.any() else np.nan, nan_ok=True)
