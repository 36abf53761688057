import struct

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from ml_core.errors import Refusal
from ml_core.sound import reading
from ml_core.sound.reading import RATE_HZ, probe, read, survey, windows


def hum(seconds, rate=RATE_HZ):
    time = np.arange(round(seconds * rate)) / rate
    return (0.2 + 0.1 * np.sin(9 * time)) * np.sin(2 * np.pi * (310 + 2 * time) * time)


@given(
    st.sampled_from([8000, 11025, 16000, 44100, 96000]),
    st.sampled_from(["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"]),
    st.integers(1, 12),
)
def test_any_rate_depth_and_channel_count_gives_the_same_sound(studio, rate, subtype, channels):
    path = studio.file(np.tile(hum(1.2, rate)[:, None], channels), rate, subtype=subtype)
    assert probe(path) == pytest.approx(1.2)
    assert survey(path) == [((0, 1.2), "")]
    np.testing.assert_allclose(read(path)[200:-200], hum(1.2)[200:-200], atol=0.02)


@pytest.mark.parametrize("format", ["WAV", "FLAC", "OGG", "MP3"])
@pytest.mark.parametrize("rate", [16000, 22050])
def test_a_span_is_that_part_of_the_whole_in_every_format(studio, format, rate):
    path = studio.file(hum(42, rate), rate, format)
    whole = soxr.resample(soundfile.read(path)[0], rate, RATE_HZ)
    np.testing.assert_allclose(read(path), whole, atol=1e-3)
    part = read(path, (21, 23))
    np.testing.assert_allclose(part[200:-200], whole[21 * RATE_HZ :][200:31800], atol=1e-3)


@pytest.mark.parametrize(
    ("seconds", "spans"),
    [
        (30, [(0, 30)]),
        (34, [(0, 10), (10, 20), (20, 34)]),
        (36, [(0, 10), (10, 20), (20, 30), (30, 36)]),
    ],
)
def test_only_a_recording_over_30_seconds_is_cut(studio, seconds, spans):
    assert [span for span, _ in survey(studio.file(hum(seconds)))] == spans


@pytest.mark.parametrize(("left", "right", "sign"), [(0, 1, 1), (1, -1, 1), (1e-3, -1, -1)])
def test_the_first_live_channel_is_heard(studio, left, right, sign):
    path = studio.file(np.column_stack([left * hum(2), right * hum(2)]))
    np.testing.assert_allclose(read(path), sign * hum(2), atol=1e-6)


def test_playback_is_finite(studio):
    assert read(studio.file(np.array([0.5, np.nan, np.inf]))).tolist() == [0.5, 0, 0]


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"time,value\n" * 99, "not a WAV, FLAC, OGG or MP3")]
)
def test_what_is_not_sound_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "stored.raw").write_bytes(content)
    with pytest.raises(Refusal, match=f"^upload.wav: .*{cause}"):
        probe(tmp_path / "stored.raw", "upload.wav")


def test_a_header_with_no_sound_is_empty(studio):
    with pytest.raises(Refusal, match="is empty"):
        probe(studio.file(np.empty(0)))


def test_a_flac_cut_short_is_refused(studio):
    path = studio.file(studio.sound("fan"), format="FLAC")
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(Refusal, match="damaged"):
        probe(path)


def test_damage_in_a_long_recording_costs_only_its_window(studio):
    path = studio.file(np.tile(studio.sound("fan", seconds=10), 5), format="FLAC")
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 500] = bytes(500)
    path.write_bytes(content)
    assert [bool(problem) for _, problem in survey(path)] == [False, False, True, False, False]


def test_files_past_the_limits_are_refused(studio, monkeypatch):
    with pytest.raises(Refusal, match="longer than 4 hours"):
        probe(studio.file(np.zeros(4 * 3600 + 1), rate=1))
    path = studio.file(hum(1))
    path.write_bytes(path.read_bytes()[:24] + struct.pack("<I", 10**9) + path.read_bytes()[28:])
    with pytest.raises(Refusal, match="sample rate"):
        probe(path)
    monkeypatch.setattr(reading, "MAX_BYTES", 1000)
    with pytest.raises(Refusal, match="larger than"):
        probe(path)


@pytest.mark.parametrize("format", ["WAV", "FLAC", "OGG", "MP3"])
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 255)), max_size=6), st.floats(0, 1.5))
def test_a_mangled_file_is_refused_or_read_cleanly(studio, format, edits, kept):
    path = studio.file(hum(1.5), format=format)
    content = bytearray(path.read_bytes())
    for place, byte in edits:
        content[int(place**6 * (len(content) - 1))] = byte  # mostly in the header
    path.write_bytes(content[: int(kept * len(content))])
    try:
        probe(path)
    except Refusal as refusal:
        assert "\n" not in str(refusal)  # noqa: PT017
    else:
        assert all(np.isfinite(window.samples).all() for window in windows(path))
