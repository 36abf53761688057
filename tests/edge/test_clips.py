import io

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from harken_edge import folder
from harken_edge.clips import Clip
from ml_core.sound import reading
from tests import sounds


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(st.floats(-2, 2, width=32) | st.just(np.nan), min_size=1, max_size=50),
    st.sampled_from([None, 8, 16, 24]),
    st.sampled_from([16_000, 44_100, 700_001]),
)
def test_a_sound_loses_nothing(values, bits, rate_hz):
    samples = np.array(values, np.float32)
    if bits:
        samples = np.round(samples.clip(-1, 1) * 2 ** (bits - 1)) / 2 ** (bits - 1)
    decoded = soundfile.read(io.BytesIO(Clip("", "", 0, samples, rate_hz).sound()), dtype="float32")
    assert np.array_equal(decoded[0], samples, equal_nan=True)
    assert decoded[1] == rate_hz


@pytest.mark.parametrize(("name", "channels", "most"), [("a.wav", 8, 1 / 8), ("a.mp3", 1, 1)])
def test_only_the_channel_that_is_heard_is_sent_and_a_file_never_grows(
    name, channels, most, tmp_path
):
    frames = np.column_stack([sounds.samples(seed) for seed in range(channels)])
    soundfile.write(path := tmp_path / name, frames, reading.RATE_HZ)
    (clip,) = folder.clips_of(path, name, path.stat(), folder.head_of(path))
    (sent := tmp_path / "sent").write_bytes(clip.sound())
    assert sent.stat().st_size <= most * path.stat().st_size
    assert np.array_equal(reading.read(sent), reading.read(path))


def test_an_mp3_that_misstates_its_length_is_sent_at_the_length_that_was_judged(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", sounds.samples(0), reading.RATE_HZ)
    path.write_bytes(path.read_bytes()[:-1000])
    (clip,) = folder.clips_of(path, path.name, path.stat(), folder.head_of(path))
    (sent := tmp_path / "sent").write_bytes(clip.sound())
    assert reading.probe(sent) == clip.described()["duration_s"] < reading.probe(path)
