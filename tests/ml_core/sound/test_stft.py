import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_core.sound import stft


@pytest.mark.parametrize("rows", [64, 224])
def test_the_log_mel_spectrogram_is_librosas(studio, rows):
    librosa = pytest.importorskip("librosa")
    samples = studio.sound("valve")[: 1024 + 99 * 512]
    mels = librosa.feature.melspectrogram(
        y=samples, sr=16000, n_fft=1024, hop_length=512, center=False, n_mels=rows, norm=1
    )
    window_energy = 1024 * 3 / 8
    expected = librosa.power_to_db(mels / window_energy, amin=1e-30, top_db=None)
    found = stft.log_mel(stft.power(samples, 1024, count=100), rows)
    np.testing.assert_allclose(found, expected, atol=0.01)
    centres = librosa.mel_frequencies(rows + 2, fmax=8000)[1:-1]
    np.testing.assert_allclose(stft.mel_hz(rows), centres)


@given(st.sampled_from([256, 1024, 16384]), st.floats(0.1, 0.5), st.integers(16000, 99000))
def test_white_noise_reads_as_its_variance(size, taper, length):
    noise = np.random.default_rng(length).normal(0, 3, length).astype(np.float32)
    power = stft.power(noise, size, 60, taper)
    assert (power.shape, power.dtype) == ((60, size // 2 + 1), np.float32)
    assert power.mean() == pytest.approx(9, rel=0.06)
