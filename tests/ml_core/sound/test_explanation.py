import json

import numpy as np
import pytest

from ml_core.sound.features import band_of


@pytest.fixture(params=["baseline", "classifier"])
def explain(request, studio):
    fitted = request.getfixturevalue(request.param)
    return lambda sound, **options: fitted.explain("pump", studio.file(sound), **options)


@pytest.mark.parametrize("hz", [950, 2900, 6500])
def test_a_planted_tone_is_found(explain, studio, hz):
    found = explain(studio.with_tone(studio.sound("pump"), hz))
    blame = found.values.sum(axis=1)
    assert blame.argmax() == band_of(hz)
    assert blame.max() > 0.7 * np.abs(blame).sum()


@pytest.mark.parametrize("hz", [1500, 3000, 5000])
def test_a_steady_tone_is_not_striped(explain, studio, hz):
    row = explain(studio.with_tone(studio.sound("pump"), hz)).values[band_of(hz)]
    assert row[2::3].mean() == pytest.approx(row.mean(), rel=0.15)


def test_a_brief_tone_is_found_in_pitch_and_time(explain, studio):
    sound = studio.sound("pump")
    sound[16000:24000] = studio.with_tone(sound[16000:24000], 4500, db=0)
    found = explain(sound)
    row, column = np.unravel_index(found.values.argmax(), found.values.shape)
    assert row == band_of(4500)
    assert found.columns[column] == pytest.approx(1.25, abs=0.45)


@pytest.mark.parametrize("second", [0.8, 3.2])
def test_a_knock_is_found_in_time(explain, studio, second):
    found = explain(studio.with_knocks(studio.sound("pump"), [second], db=25))
    assert found.columns[found.values.sum(axis=0).argmax()] == pytest.approx(second, abs=0.2)


def test_seeds_agree(explain, studio):
    first, again, other = (explain(studio.sound("pump", "knocking"), seed=s) for s in (0, 0, 1))
    np.testing.assert_array_equal(first.values, again.values)
    assert np.corrcoef(first.values.flat, other.values.flat)[0, 1] > 0.9


@pytest.mark.parametrize("seconds", [1, 30])
def test_pictures_and_values_match_their_axes(explain, studio, seconds):
    found = explain(studio.sound("pump", "cavitation", seconds=seconds))
    for grid in (found, found.signal, found.healthy):
        assert grid.values.shape == (len(grid.rows), len(grid.columns))
        assert len(grid.columns) <= 160
    np.testing.assert_array_equal(found.signal.rows, found.healthy.rows)
    assert found.base + found.values.sum() == pytest.approx(found.output, rel=1e-3)
    assert json.loads(json.dumps(found.as_json(), allow_nan=False))["output"] == found.output


def test_each_of_two_faults_points_at_its_own_band(classifier, studio):
    healthy, *faulty = (studio.sound("pump", fault) for fault in (None, "cavitation", "knocking"))
    path = studio.file(sum(faulty) - healthy)
    (prediction,), found = classifier.predict("pump", path), classifier.explain("pump", path)
    assert tuple(found.faults) == prediction.faults == ("cavitation", "knocking")
    for name, (low_hz, high_hz) in {"cavitation": (3000, 7600), "knocking": (500, 2500)}.items():
        each = found.faults[name]
        assert each.values.shape == found.values.shape
        assert each.base + each.values.sum() == pytest.approx(each.output, abs=1e-3)
        assert 1 / (1 + np.exp(-each.output)) == pytest.approx(prediction.chances[name], abs=1e-4)
        blame = each.values.sum(axis=1).clip(0)
        assert blame[(low_hz < found.rows) & (found.rows < high_hz)].sum() > 0.6 * blame.sum()
    json.dumps(found.as_json(), allow_nan=False)


def test_a_clip_with_no_named_fault_has_one_heatmap(explain, studio):
    assert explain(studio.with_tone(studio.sound("pump"), 5000)).faults == {}
