import numpy as np
import pytest
import soxr

from ml_core import model
from ml_core.examples import Example
from ml_core.results import Verdict
from ml_core.sound.features import TOP_HZ, hear
from ml_core.sound.reading import read, windows
from ml_core.sound.simulator import FAULTS

every_machine = pytest.mark.parametrize("machine", FAULTS)

HARMLESS = {
    "as it is": lambda sound: sound,
    "2 dB up": lambda sound: sound * 1.26,
    "2 dB down": lambda sound: sound / 1.26,
    "offset": lambda sound: sound + 0.2,
    "dropouts": lambda sound: sound * (np.arange(len(sound)) % 21_000 < 20_000),
    "upsampled": lambda sound: soxr.resample(soxr.resample(sound, 2, 1), 1, 2),
}


@every_machine
@pytest.mark.parametrize("change", HARMLESS)
def test_a_harmless_change_is_normal(baseline, studio, machine, change):
    sounds = (HARMLESS[change](studio.sound(machine, seed=seed)) for seed in range(3))
    assert {studio.judge(baseline, machine, sound).verdict for sound in sounds} == {Verdict.NORMAL}


@every_machine
@pytest.mark.parametrize("seconds", [1, 1.5, 3, 10, 30])
def test_a_clip_of_another_length_is_judged_rightly(baseline, studio, machine, seconds):
    sounds = (studio.sound(machine, fault, seconds=seconds) for fault in (None, FAULTS[machine][1]))
    verdicts = [studio.judge(baseline, machine, sound).verdict for sound in sounds]
    assert verdicts == [Verdict.NORMAL, Verdict.UNKNOWN]


@pytest.mark.parametrize(
    ("rate", "format"),
    [(4000, "WAV"), (8000, "WAV"), (48000, "FLAC"), (44100, "MP3"), (16000, "OGG")],
)
def test_a_clip_of_another_rate_or_format_is_judged_rightly(baseline, studio, rate, format):
    sounds = (soxr.resample(studio.sound("pump", each), 16000, rate) for each in (None, "knocking"))
    verdicts = [studio.judge(baseline, "pump", s, rate=rate, format=format).verdict for s in sounds]
    assert verdicts == [Verdict.NORMAL, Verdict.UNKNOWN]


@every_machine
def test_every_simulated_fault_is_a_clear_deviation(baseline, studio, machine):
    for fault in FAULTS[machine]:
        assert studio.judge(baseline, machine, studio.sound(machine, fault)).clear


@every_machine
def test_a_whistle_knocks_and_12_db_are_caught(baseline, studio, machine):
    sound = studio.sound(machine)
    changed = [studio.with_tone(sound, hz) for hz in (1130, 1900, 3333, 7400)]
    changed += [studio.with_knocks(sound, np.arange(0.1, 4, 1 / 3)), 4 * sound, sound / 4]
    assert [studio.judge(baseline, machine, each).verdict for each in changed] == ["unknown"] * 7


@pytest.mark.parametrize("plain", [14, 120])
def test_a_few_clips_of_a_new_normal_teach_it_and_hide_no_fault(studio, plain):
    def humming(seed, fault=None):
        return studio.with_tone(studio.sound("fan", fault, seed=seed, seconds=2), 130, db=0)

    usual = studio.examples("fan", plain, seconds=2)
    assert studio.judge(model.fit(usual), "fan", humming(9)).verdict == Verdict.UNKNOWN
    hums = [studio.example("fan", humming(seed), episode="hum") for seed in range(3)]
    fitted = model.fit(usual + hums)
    healthy = [humming(seed) for seed in range(9, 14)] + [studio.sound("fan", seconds=2)]
    assert [studio.judge(fitted, "fan", sound).verdict for sound in healthy] == ["normal"] * 6
    for fault in FAULTS["fan"]:
        assert studio.judge(fitted, "fan", humming(9, fault)).verdict == Verdict.UNKNOWN


@pytest.mark.parametrize("hum_db", [-99, 0])
def test_near_copies_do_not_collapse_the_limits(studio, hum_db):
    examples = studio.examples("fan", 8)
    sounds = [example.source for example in examples]
    copies = [
        studio.example("fan", 1.001 * studio.with_tone(read(path), 1900, hum_db)) for path in sounds
    ]
    fitted = model.fit(examples + copies)
    sounds = (studio.sound("fan", seed=seed) for seed in range(6))
    assert {studio.judge(fitted, "fan", sound).verdict for sound in sounds} == {Verdict.NORMAL}


def test_one_long_recording_is_enough(studio):
    long = np.concatenate([studio.sound("pump", seed=seed, seconds=10) for seed in range(1, 9)])
    fitted = model.fit([studio.example("pump", long)])
    assert studio.judge(fitted, "pump", studio.sound("pump", seconds=10)).verdict == "normal"
    assert studio.judge(fitted, "pump", studio.sound("pump", "knocking")).verdict == "unknown"


def test_training_clips_may_differ_in_length(studio):
    lengths = (1, 1.1, 1.7, 2.5, 4, 6, 11, 30)
    sounds = (studio.sound("fan", seed=seed, seconds=s) for seed, s in enumerate(lengths, start=1))
    fitted = model.fit([studio.example("fan", sound) for sound in sounds])
    assert studio.judge(fitted, "fan", studio.sound("fan")).verdict == "normal"
    assert studio.judge(fitted, "fan", studio.sound("fan", "blade rub")).verdict == "unknown"


def test_a_window_of_a_long_recording_is_like_longer_training_clips(studio):
    healthy = model.fit(studio.examples("fan", 8, seconds=20)).detector.machines["fan"]
    assert healthy.is_like_its_own(10, healthy.bandwidth_hz)
    assert not healthy.is_like_its_own(4, healthy.bandwidth_hz)


def test_an_mp3_is_like_training_clips_that_were_mp3(studio):
    files = [
        studio.file(studio.sound("fan", seed=seed), format="MP3", subtype=None) for seed in range(9)
    ]
    fitted = model.fit([Example(f.name, f, "fan", ("normal",), f.name) for f in files[1:]])
    heard = hear(next(windows(files[0])))
    assert heard.bandwidth_hz < TOP_HZ
    assert fitted.detector.machines["fan"].is_like_its_own(heard.seconds, heard.bandwidth_hz)
