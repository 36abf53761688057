"""The band of pitches that an explanation of sound speaks of, and a clip with that band alone."""

import re
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ml_core.sound.features import BAND_EDGES_HZ
from ml_core.sound.reading import RATE_HZ
from ml_core.sound.sentence import band_words, strongest_hz

# A sharp edge would ring at its own pitch, which an ear takes for a tone of the machine's.
SKIRT, MIN_SKIRT_HZ = 0.05, 20.0  # the width of each edge, as a share of its pitch
FADE_S = 0.02
PADDING_S = 0.25  # longer than the filter's response, so that the end does not leak into the start


class Band(NamedTuple):
    low_hz: float
    high_hz: float

    def __str__(self) -> str:
        return band_words(*self)


def of(summary: str, values: np.ndarray) -> Band:
    """The one that the sentence names, or else the most blamed in (band, column) `values`."""
    blamed = Band(*strongest_hz(values.sum(axis=1)))
    # Knocking is named where it is strongest, which need not be where the most blame fell.
    bands = (blamed, *(Band(*edges) for edges in combinations(BAND_EDGES_HZ, 2)))
    return next((band for band in bands if _names(summary, str(band))), blamed)


def alone(samples: np.ndarray, band: Band) -> np.ndarray:
    """(sample,) at RATE_HZ: the band untouched and undelayed, and the rest faded out."""
    length = 1 << (len(samples) + round(PADDING_S * RATE_HZ)).bit_length()
    hz = np.fft.rfftfreq(length, 1 / RATE_HZ)
    edge_hz = hz.clip(*band)
    gain = np.exp(-0.5 * np.square((hz - edge_hz) / np.maximum(SKIRT * edge_hz, MIN_SKIRT_HZ)))
    # A hum that starts abruptly is a click at every pitch, so the fade comes before the filter.
    return np.fft.irfft(np.fft.rfft(faded(samples), length) * gain)[: len(samples)]


def faded(samples: np.ndarray) -> np.ndarray:
    places = np.arange(len(samples))
    inward = np.minimum(places, places[::-1]) / (FADE_S * RATE_HZ)
    return samples * np.sin(np.pi / 2 * inward.clip(max=1)) ** 2


def _names(summary: str, words: str) -> bool:
    return words in summary and bool(re.search(rf"(?<![\d.]){re.escape(words)}", summary))
