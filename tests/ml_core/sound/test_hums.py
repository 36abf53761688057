from dataclasses import replace

import numpy as np
import pytest

from ml_core import model


def approved(studio, change):
    """Three episodes of three clips."""
    sounds = (change(studio.sound("fan", seed=100 + n), n) for n in range(9))
    return [
        replace(studio.example("fan", sound, episode=f"alarm-{n // 3}"), exceptional=True)
        for n, sound in enumerate(sounds)
    ]


@pytest.fixture(scope="module")
def everyday(studio):
    return studio.examples("fan", 12)


@pytest.fixture(scope="module")
def hummed(studio, everyday, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hum") / "model"
    hums = approved(studio, lambda sound, n: studio.with_tone(sound, 1900 + n % 3, -5))
    model.fit(everyday + hums).save(folder)
    return model.load(folder)


def test_an_approved_hum_changes_no_score_of_a_clip_without_it(studio, everyday, hummed):
    before = model.fit(everyday)
    for sound in (studio.sound("fan"), studio.sound("fan", "blade rub")):
        assert studio.judge(hummed, "fan", sound) == studio.judge(before, "fan", sound)
    assert "hum at 190" in hummed.notes[0]


@pytest.mark.parametrize(
    ("hz", "db", "fault", "verdict"),
    [
        (1900, -5, None, "normal"),
        (1904, -12, None, "normal"),
        (1900, -5, "blade rub", "unknown"),
        (1900, 5, None, "unknown"),
        (2100, -5, None, "unknown"),
    ],
)
def test_only_that_hum_is_excused(studio, hummed, hz, db, fault, verdict):
    sound = studio.with_tone(studio.sound("fan", fault), hz, db)
    assert studio.judge(hummed, "fan", sound).verdict == verdict


def test_a_fault_under_the_hum_is_not_blamed_on_the_hum(studio, hummed):
    sound = studio.with_tone(studio.with_tone(studio.sound("fan"), 1900, -5), 4000, -10)
    found = hummed.explain("fan", studio.file(sound))
    assert found.rows[found.values.sum(axis=1).argmax()] == pytest.approx(4000, rel=0.15)
    assert "4" in found.summary
    assert "1.9" not in found.summary


def test_a_new_normal_that_is_more_than_a_hum_joins_the_baseline(studio, everyday):
    def louder(sound, _number):
        return np.clip(4 * studio.with_tone(sound, 1900, -5), -1, 1)

    fitted = model.fit(everyday + approved(studio, louder))
    assert studio.judge(fitted, "fan", louder(studio.sound("fan"), 0)).verdict == "normal"
    assert not fitted.notes
