"""Ways to alter a real clip. Levels are RMS, against the clip's own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from ml_core.examples import Example
from ml_core.sound.reading import RATE_HZ, read

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def gain(db: float) -> Change:
    return lambda clip, rng: clip * 10 ** (db / 20)


def tone(low_hz: float, high_hz: float, during: tuple[float, float] = (0, np.inf)) -> Change:
    """10 dB below the clip, at a pitch drawn anew for each clip."""

    def change(clip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        hz = np.exp(rng.uniform(np.log(low_hz), np.log(high_hz)))
        time = np.arange(len(clip)) / RATE_HZ
        wave = np.sin(2 * np.pi * hz * time) * (during[0] <= time) * (time < during[1])
        return clip + 2**0.5 * 10 ** (-10 / 20) * clip.std() * wave

    return change


def hum(hz: float, db: float, harmonics: int) -> Change:
    """As of a new motor nearby. It strays by up to 0.2% in pitch and 1.5 dB from clip to clip."""

    def change(clip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        orders = np.arange(1, harmonics + 1)[:, None]
        turns = orders * hz * rng.uniform(0.998, 1.002) * np.arange(len(clip)) / RATE_HZ
        wave = (np.sin(2 * np.pi * (turns + rng.random(orders.shape))) / orders).sum(axis=0)
        return clip + 10 ** ((db + rng.uniform(-1.5, 1.5)) / 20) * clip.std() * wave / wave.std()

    return change


def knocks(db: float = 15, at: float | None = None) -> Change:
    """5 ms bursts of white noise: three a second, or just one."""

    def change(clip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        size, knocked = RATE_HZ // 200, clip.copy()
        starts = range(rng.integers(RATE_HZ // 3), len(clip) - size, RATE_HZ // 3)
        for start in starts if at is None else [round(at * RATE_HZ)]:
            knocked[start : start + size] += 10 ** (db / 20) * clip.std() * rng.normal(size=size)
        return knocked

    return change


def hiss(db: float) -> Change:
    return lambda clip, rng: clip + 10 ** (db / 20) * clip.std() * rng.normal(size=len(clip))


@contextmanager
def altered(example: Example, change: Change, rng: np.random.Generator) -> Iterator[Example]:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "clip.wav"
        soundfile.write(path, change(read(example.source), rng), RATE_HZ, "FLOAT")
        yield replace(example, source=path)
