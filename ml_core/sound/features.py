"""What the detectors hear of a window.

Every feature belongs to one frequency band and is a mean over equal columns of time. So a window
is a grid of cells, and SHAP can swap any cell for a healthy one without another transform.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ml_core.sound import stft
from ml_core.sound.reading import RATE_HZ, Window

LOW_HZ = 20
TOP_HZ = 7600  # resampling dents what is above
COLUMNS = 12
BAND_EDGES_HZ = np.array([LOW_HZ, 125, *np.geomspace(250, TOP_HZ, 17)])  # 0.31 octave above 250
BAND_HZ = np.sqrt(BAND_EDGES_HZ[:-1] * BAND_EDGES_HZ[1:])

LONG_FFT, PEAK_FFT, KNOCK_FFT = 16384, stft.MEL_FFT, 256
POOL = 4  # bins of the long transform in one of the fine spectrum
FINE_FFT = LONG_FFT // POOL
FLAT = 0.2  # a short taper needs little overlap, and so fewer transforms
CLIFF_DB = 25
NO_LINE = 1e-13  # fainter than any microphone's noise, and keeps 1 / power² within float32


def _heard(size: int) -> slice:
    return slice(*np.searchsorted(stft.bin_hz(size), [LOW_HZ, TOP_HZ]))


FINE_BINS, PEAK_BINS = _heard(FINE_FFT), _heard(PEAK_FFT)
FINE_HZ, PEAK_HZ = stft.bin_hz(FINE_FFT)[FINE_BINS], stft.bin_hz(PEAK_FFT)[PEAK_BINS]
AXES_HZ = (FINE_HZ, PEAK_HZ, FINE_HZ, BAND_HZ)  # of Profile's fields
CELL_HZ = np.concatenate(AXES_HZ)


def band_of(hz: np.ndarray) -> np.ndarray:
    return np.digitize(hz, BAND_EDGES_HZ[1:-1])


def band_starts(hz: np.ndarray) -> np.ndarray:
    """The index at which each band begins, along a rising axis."""
    starts = np.searchsorted(hz, BAND_EDGES_HZ[:-1])
    return starts[starts < len(hz)]


_KNOCK_BANDS = np.zeros((KNOCK_FFT // 2 + 1, len(BAND_HZ)), np.float32)
_KNOCK_BANDS[_heard(KNOCK_FFT)] = np.eye(len(BAND_HZ))[
    band_of(stft.bin_hz(KNOCK_FFT)[_heard(KNOCK_FFT)])
]


class Profile(NamedTuple):
    """Windows summed up over time. Each field is (window, frequency), in dB."""

    fine: np.ndarray  # mean power, every 4 Hz
    peak: np.ndarray  # root mean square of power, which leans to the loudest moments; every 16 Hz
    tone: np.ndarray  # power in 3 Hz, leaning to the faintest moments: only a steady tone lasts
    knock: np.ndarray  # how far 16 ms stand out from both neighbours, as a fourth-power mean

    @classmethod
    def of(cls, means: np.ndarray) -> "Profile":
        """From (window, feature) means of cells over time."""
        fine, peak, tone, knock = np.split(means, _FIELD_STARTS, axis=1)
        db = stft.decibels
        return cls(db(fine), db(peak) / 2, db(tone) / -2, knock**0.25)

    @classmethod
    def join(cls, profiles: Iterable["Profile"]) -> "Profile":
        return cls(*map(np.concatenate, zip(*profiles, strict=True)))

    def take(self, windows: np.ndarray) -> "Profile":
        return Profile(*(field[windows] for field in self))

    def below(self, top_hz: float) -> "Profile":
        if top_hz >= TOP_HZ:
            return self
        # A band stays only if all of it is below, since its knocks are measured as one.
        axes = (*AXES_HZ[:-1], BAND_EDGES_HZ[1:] - 1)
        ends = (np.searchsorted(axis, top_hz) for axis in axes)
        return Profile(*(field[:, :end] for field, end in zip(self, ends, strict=True)))

    def level(self) -> np.ndarray:
        """(window,): the power of everything heard, in dB of full scale."""
        power = np.exp(self.fine * np.float32(np.log(10) / 10))
        return stft.decibels(power.sum(axis=1) * 2 / FINE_FFT)


_FIELD_STARTS = np.cumsum([len(axis) for axis in AXES_HZ[:-1]])


@dataclass(frozen=True)
class Batch:
    """What a detector scores: windows of one machine, of one length and bandwidth."""

    profile: Profile
    mels: np.ndarray  # (window, mel, frame) in dB, with as many rows as the detector asked for
    seconds: float
    bandwidth_hz: float
    logits: np.ndarray | None = None  # (window, output), if the network has already seen it


@dataclass(frozen=True)
class Features:
    """One window, with its columns of time still apart."""

    cells: np.ndarray  # (column, feature), at CELL_HZ
    power: np.ndarray  # (frame, bin) at PEAK_FFT, with as many frames in each column
    seconds: float
    bandwidth_hz: float

    def profile(self) -> Profile:
        return Profile.of(self.cells.mean(axis=0, keepdims=True))

    def knocks(self) -> np.ndarray:
        """(column, band): each cell's part in the profile's `knock`."""
        return self.cells[:, _FIELD_STARTS[-1] :]

    def batch(self, mel_rows: int) -> Batch:
        mels = stft.log_mel(self.power, mel_rows) if mel_rows else np.empty((0, 0), np.float32)
        return Batch(self.profile(), mels[None], self.seconds, self.bandwidth_hz)


def hear(window: Window) -> Features:
    return analyse(window.samples, window.nyquist_hz)


def analyse(samples: np.ndarray, nyquist_hz: float = RATE_HZ / 2) -> Features:
    def frames(size: int, taper: float) -> np.ndarray:
        hop = size * (1 - taper)  # so that one frame rises as the last one falls
        per_column = max(1, round((len(samples) - size + hop) / hop / COLUMNS + 0.4))
        return stft.power(samples, size, COLUMNS * per_column, taper)

    power = frames(PEAK_FFT, stft.HANN)
    peak = _by_column(power * power)[:, PEAK_BINS]
    long = frames(LONG_FFT, FLAT)
    fine, tone = _pooled(_by_column(long)), _faintness(long)
    knock = _by_column(np.square(np.square(_jumps(frames(KNOCK_FFT, FLAT)))))
    return Features(
        cells=np.concatenate([fine, peak, tone, knock], axis=1),
        power=power,
        seconds=len(samples) / RATE_HZ,
        bandwidth_hz=min(usable_hz(nyquist_hz), _cliff_hz(fine.mean(axis=0))),
    )


def usable_hz(nyquist_hz: float) -> float:
    """How much of a file's band survives resampling."""
    return TOP_HZ if nyquist_hz >= RATE_HZ / 2 else 0.91 * nyquist_hz


def _by_column(values: np.ndarray) -> np.ndarray:
    """The mean of (frame, feature) within each column, as a product since that is faster."""
    per_column = len(values) // COLUMNS
    if per_column == 1:
        return values
    weights = np.full(per_column, 1 / per_column, np.float32)
    return weights @ values.reshape(COLUMNS, per_column, -1)


def _pooled(power: np.ndarray) -> np.ndarray:
    """(column, bin) at FINE_HZ, under triangles, so that a drifting line makes no jumps."""
    heard = power[:, POOL * (FINE_BINS.start - 1) : POOL * FINE_BINS.stop]
    blocks = heard.reshape(COLUMNS, -1, POOL)
    rising = np.arange(POOL, dtype=np.float32) / POOL**2
    return blocks[:, :-1] @ rising + blocks[:, 1:] @ (1 / POOL - rising)


def _faintness(power: np.ndarray) -> np.ndarray:
    """(column, bin): 1 / power² of the steadiest line near each of FINE_HZ."""
    first, last = (POOL * edge - POOL // 2 for edge in (FINE_BINS.start, FINE_BINS.stop))
    # The window spreads a line over three bins.
    lines = power[:, first - 1 : last - 1] + power[:, first:last] + power[:, first + 1 : last + 1]
    faintness = _by_column(np.square(LONG_FFT / 2 / (lines + NO_LINE)))
    totals = faintness.sum(axis=0).reshape(-1, POOL)
    return faintness.take(np.arange(0, totals.size, POOL) + totals.argmin(axis=1), axis=1)


def _jumps(power: np.ndarray) -> np.ndarray:
    """(frame, band): dB above the louder of the frames just before and just after."""
    level = stft.decibels(power @ _KNOCK_BANDS)
    jumps = np.zeros_like(level)
    jumps[2:-2] = np.maximum(level[2:-2] - np.maximum(level[:-4], level[4:]), 0)
    return jumps


def _cliff_hz(spectrum: np.ndarray) -> float:
    """Where a codec or an earlier, lower rate cut the spectrum off. No machine falls so steeply."""
    width, fall = 32, 4  # bins in a block of 125 Hz; blocks that the fall may take
    blocks = np.sort(spectrum[len(spectrum) % width :].reshape(-1, width), axis=1)
    block_hz = FINE_HZ[len(spectrum) % width :].reshape(-1, width)[:, -1]
    floors, peaks = stft.decibels(blocks[:, width // 2]), stft.decibels(blocks[:, -1])
    loudest_above = np.maximum.accumulate(peaks[::-1])[::-1]
    cliffs = (floors[:-fall] - loudest_above[fall:] > CLIFF_DB) & (block_hz[:-fall] > 3400)
    return float(block_hz[np.argmax(cliffs)]) if cliffs.any() else TOP_HZ
