"""Short-time spectra and the mel scale, in numpy alone."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml_core.sound.reading import RATE_HZ

FLOOR = np.float32(1e-30)  # keeps logarithms and reciprocals finite
MEL_FFT = 1024
HANN = 0.5


def power(samples: np.ndarray, size: int, count: int, taper: float = HANN) -> np.ndarray:
    """(frame, bin): `count` frames, at the longest hop that fits them in.

    `taper` is the share of the window that rises, and the share that falls. White noise reads as
    its variance in every bin, whatever the size and the taper.
    """
    shortest = size + count - 1
    if len(samples) < shortest:
        samples = np.pad(samples, (shortest - len(samples) + 1) // 2, mode="reflect")
    hop = (len(samples) - size) // (count - 1)
    frames = sliding_window_view(samples, size)[::hop][:count] * _window(size, taper)
    # With any other norm, numpy transforms float32 in double precision, several times slower.
    spectrum = np.abs(np.fft.rfft(frames, norm="ortho"))
    spectrum *= spectrum
    return spectrum


def bin_hz(size: int) -> np.ndarray:
    return np.fft.rfftfreq(size, 1 / RATE_HZ)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + FLOOR)


def log_mel(power: np.ndarray, rows: int) -> np.ndarray:
    """(mel, frame) in dB, from (frame, bin) power at MEL_FFT."""
    # The bank is banded, so a few small products do the work of one large one.
    return decibels(np.vstack([bank @ power[:, bins].T for bins, bank in _mel_blocks(rows)]))


def mel_hz(rows: int) -> np.ndarray:
    return _mel_edges_hz(rows)[1:-1]


@cache
def mel_filters(rows: int) -> np.ndarray:
    """(mel, bin): librosa's bank with `norm=1`, without the seconds that its import costs."""
    edges = _mel_edges_hz(rows)
    bank = np.array([np.interp(bin_hz(MEL_FFT), edges[i : i + 3], [0, 1, 0]) for i in range(rows)])
    return (bank / bank.sum(axis=1, keepdims=True)).astype(np.float32)


@cache
def _mel_blocks(rows: int) -> list[tuple[slice, np.ndarray]]:
    blocks = []
    for bank in np.array_split(mel_filters(rows), 8):
        used = np.flatnonzero(bank.any(axis=0))
        bins = slice(used[0], used[-1] + 1)
        blocks.append((bins, bank[:, bins].copy()))
    return blocks


def _mel_edges_hz(rows: int) -> np.ndarray:
    """Slaney's scale: 15 mels evenly up to 1 kHz, then 27 for each factor of 6.4."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE_HZ / 2000) / step, rows + 2)
    return np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))


@cache
def _window(size: int, taper: float) -> np.ndarray:
    """Tukey's, with a mean square of 1."""
    from_edge = np.minimum(np.arange(size), size - np.arange(size)) / size
    window = np.sin(np.pi / 2 * np.minimum(from_edge / taper, 1)) ** 2
    return (window / np.sqrt(np.mean(window**2))).astype(np.float32)
