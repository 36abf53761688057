"""Short-time spectra and the mel scale, in numpy alone."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml_core.sound.reading import RATE_HZ

FLOOR = np.float32(1e-14)  # far below the noise of any microphone; keeps logarithms finite
MEL_FFT = 1024


def power(samples: np.ndarray, size: int, count: int) -> np.ndarray:
    """(frame, bin): `count` Hann frames spread evenly from the first sample to the last.

    White noise reads as its variance in every bin, whatever the size.
    """
    if len(samples) < size:
        samples = np.pad(samples, (size - len(samples) + 1) // 2, mode="reflect")
    starts = np.arange(count) * (len(samples) - size) // max(count - 1, 1)
    frames = sliding_window_view(samples, size)[starts]
    frames *= _hann(size)
    # With any other norm, numpy transforms float32 in double precision, several times slower.
    spectrum = np.abs(np.fft.rfft(frames, norm="ortho"))
    spectrum *= spectrum
    spectrum += FLOOR
    return spectrum


def bin_hz(size: int) -> np.ndarray:
    return np.fft.rfftfreq(size, 1 / RATE_HZ)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)


def log_mel(power: np.ndarray, rows: int) -> np.ndarray:
    """(mel, frame) in dB, from (frame, bin) power at MEL_FFT."""
    return decibels(mel_filters(rows) @ power.T)


def mel_hz(rows: int) -> np.ndarray:
    return _mel_edges_hz(rows)[1:-1]


@cache
def mel_filters(rows: int) -> np.ndarray:
    """(mel, bin): librosa's bank with `norm=1`, without the seconds that its import costs."""
    edges = _mel_edges_hz(rows)
    bank = np.array([np.interp(bin_hz(MEL_FFT), edges[i : i + 3], [0, 1, 0]) for i in range(rows)])
    return (bank / bank.sum(axis=1, keepdims=True)).astype(np.float32)


def _mel_edges_hz(rows: int) -> np.ndarray:
    """Slaney's scale: 15 mels evenly up to 1 kHz, then 27 for each factor of 6.4."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, rows + 2)
    return np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))


@cache
def _hann(size: int) -> np.ndarray:
    window = np.hanning(size + 1)[:-1]
    return (window / np.sqrt(np.mean(window**2))).astype(np.float32)
