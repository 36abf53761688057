import re

import numpy as np
import pytest

from ml_core import language


def with_brief_tone(studio, sound):
    return np.concatenate([sound[:40_000], studio.with_tone(sound[40_000:], 3000)])


def with_hiss(studio, sound):
    return sound + sound.std() / 3 * np.diff(np.random.default_rng(0).normal(size=len(sound) + 1))


CASES = {
    "Nothing unusual": lambda studio, sound: sound,
    "Louder than usual overall, by about 12 dB": lambda studio, sound: 4 * sound,
    "Quieter than usual overall, by about 12 dB": lambda studio, sound: sound / 4,
    "A new, steady tone at 3.0 kHz": lambda studio, sound: studio.with_tone(sound, 3000),
    "A new, steady tone at 870 Hz": lambda studio, sound: studio.with_tone(sound, 871, db=12),
    "A new tone near 3.0 kHz that comes and goes": with_brief_tone,
    "More knocking": lambda studio, sound: studio.with_knocks(sound, np.arange(0.1, 4, 0.3)),
    "knock or click, about 2.5 s": lambda studio, sound: studio.with_knocks(sound, [2.5], db=30),
    r"Louder than usual at .* kHz\.": with_hiss,
}


@pytest.mark.parametrize("expected", CASES)
def test_the_sentence_says_what_was_done_to_the_clip(baseline, studio, expected):
    path = studio.file(CASES[expected](studio, studio.sound("pump")))
    assert re.search(expected, baseline.explain("pump", path).summary)


def test_the_sentence_is_translated(baseline, studio, monkeypatch):
    monkeypatch.setattr(language, "_translate", lambda text: text.replace("tone", "Ton"))
    path = studio.file(studio.with_tone(studio.sound("pump"), 3000))
    assert baseline.explain("pump", path).summary == "A new, steady Ton at 3.0 kHz."


def test_a_knock_in_a_long_recording_is_timed_from_the_start_of_the_file(baseline, studio):
    sound = studio.with_knocks(studio.sound("pump", seconds=40), [27], db=40)
    summary = baseline.explain("pump", studio.file(sound)).summary
    assert summary.startswith("An unusual knock or click, about 27.")
