"""A change in sound, carried to another machine and blurred so that its resonances don't matter."""

import numpy as np

from ml_core.sound.changes import GAIN_DB
from ml_core.sound.features import FINE_HZ, PEAK_HZ, Batch
from ml_core.sound.likeness import spectra_of
from ml_core.sound.reference import Reference

BANDS_PER_OCTAVE = 6
KNEE_HZ = 200  # below it, bands stop narrowing


def _bells(hz: np.ndarray) -> np.ndarray:
    """(bin, band): means over bands with no edges, so that a tone may shift a little."""
    place, top = (
        BANDS_PER_OCTAVE * np.log2((each + KNEE_HZ) / (FINE_HZ[0] + KNEE_HZ))
        for each in (hz, FINE_HZ[-1])
    )
    weights = np.exp(-2 * np.square(place[:, None] - np.arange(round(top) + 1)).clip(max=50))
    return weights / weights.sum(axis=0)


_FINE, _PEAK = _bells(FINE_HZ), _bells(PEAK_HZ)
# (feature,): how far a microphone's drift moves each. It leaves the differences as they are.
DRIFT_DB = np.repeat([GAIN_DB, 0, 0], _FINE.shape[1])


def outlines_of(spectra: np.ndarray) -> np.ndarray:
    """(window, feature) in dB: how much louder, more tonal and more uneven each band has become."""
    fine, peak = np.split(spectra.astype(np.float64), [len(FINE_HZ)], axis=1)
    louder = fine @ _FINE
    lines = 5 * np.log10(_ratio(2 * fine) @ _FINE)  # leans to the bins that rose most
    return np.hstack([louder, lines - louder, peak @ _PEAK - louder]).astype(np.float32)


def carried(spectra: np.ndarray, source: Reference, target: Reference) -> np.ndarray:
    """How `target` would change with the same sound added, as loud beside it as beside `source`.

    An added sound stands out most where a machine is quiet. What faded is taken to fade alike.
    """
    usual = Batch(source.centres, np.empty(0), source.seconds, source.top_hz)
    quieter = spectra_of(usual, target)[0] - source.centres.level()[0] + target.centres.level()[0]
    added = (_ratio(spectra) - 1).clip(0) * _ratio(quieter)
    heard = np.concatenate([FINE_HZ, PEAK_HZ]) < target.top_hz
    return heard * np.where(spectra > 0, 10 * np.log10(1 + added), spectra)


def _ratio(db: np.ndarray) -> np.ndarray:
    return np.exp(db * (np.log(10) / 10))
