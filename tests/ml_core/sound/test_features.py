import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from ml_core.sound.features import BAND_HZ, CELL_HZ, COLUMNS, FINE_HZ, TOP_HZ, analyse

TIME = np.arange(48_000) / 16000
NOISE = np.random.default_rng(0).normal(0, 1e-3, len(TIME)).astype(np.float32)


def test_bands_are_at_most_a_third_of_an_octave_apart_above_300_hz():
    assert np.diff(np.log2(BAND_HZ))[BAND_HZ[1:] > 300].max() < 1 / 3


@given(st.floats(50, 7500))
def test_a_steady_tone_is_read_at_its_pitch_and_power(hz):
    tone = (0.1 * 2**0.5 * np.sin(2 * np.pi * hz * TIME)).astype(np.float32)
    profile = analyse(NOISE + tone).profile()
    assert FINE_HZ[profile.tone.argmax()] == pytest.approx(hz, abs=4)
    assert profile.tone.max() == pytest.approx(-20, abs=0.7)
    assert profile.level()[0] == pytest.approx(-20, abs=0.5)


@given(st.floats(-20, 150))
def test_gain_moves_every_level_alike_and_no_knock(db):
    plain, louder = (analyse(NOISE * 10 ** (each / 20)).profile() for each in (0, db))
    np.testing.assert_allclose(louder.fine - plain.fine, db, atol=0.01)
    np.testing.assert_allclose(louder.peak - plain.peak, db, atol=0.01)
    np.testing.assert_allclose(louder.knock, plain.knock, atol=0.01)


@given(st.integers(16_000, 480_000))
def test_every_length_gives_the_same_grid(length):
    features = analyse(np.resize(NOISE, length))
    assert features.cells.shape == (COLUMNS, len(CELL_HZ))
    assert len(features.power) % COLUMNS == 0
    assert np.isfinite(features.cells).all()


def test_a_cut_off_spectrum_is_noticed_and_a_natural_one_is_not(studio):
    sound = studio.sound("fan")
    assert analyse(sound).bandwidth_hz == TOP_HZ
    assert 3400 < analyse(soxr.resample(soxr.resample(sound, 2, 1), 1, 2)).bandwidth_hz < 4000
