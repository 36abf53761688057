"""Simulated recordings on disk, and the models that several files share."""

from itertools import count
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, settings

from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.sound.reading import RATE_HZ
from ml_core.sound.simulator import simulate

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


class Studio:
    """Writes sound to files with no extension, as the server stores them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.numbers = folder, count()

    def file(self, samples, rate=RATE_HZ, format="WAV", subtype="FLOAT") -> Path:
        path = self.folder / str(next(self.numbers))
        soundfile.write(path, samples, rate, subtype if format == "WAV" else None, format=format)
        return path

    def sound(self, machine, fault=None, *, seed=0, seconds=4.0) -> np.ndarray:
        """Not among the seeds of any example."""
        return simulate(machine, 0, 500 + seed, fault, seconds)

    def example(self, machine, samples, *labels, episode=None) -> Example:
        path = self.file(samples)
        return Example(path.name, path, machine, labels or (NORMAL,), episode or path.name)

    def examples(self, machine, number, fault=None, *, label=None, episode=None, seconds=4.0):
        labels = (label or fault or NORMAL,)
        sounds = (simulate(machine, 0, seed, fault, seconds) for seed in range(number))
        return [self.example(machine, sound, *labels, episode=episode) for sound in sounds]

    def judge(self, fitted, machine, samples, **options):
        (prediction,) = fitted.predict(machine, self.file(samples, **options))
        return prediction

    @staticmethod
    def with_tone(samples, hz, db=-10.0) -> np.ndarray:
        wave = np.sin(2 * np.pi * hz * np.arange(len(samples)) / RATE_HZ)
        return samples + 2**0.5 * 10 ** (db / 20) * samples.std() * wave

    @staticmethod
    def with_knocks(samples, times, db=15.0) -> np.ndarray:
        knocked, rng = samples.copy(), np.random.default_rng(0)
        for start in (np.asarray(times) * RATE_HZ).astype(int):
            knocked[start : start + 80] += 10 ** (db / 20) * samples.std() * rng.normal(size=80)
        return knocked


@pytest.fixture(scope="session")
def studio(tmp_path_factory) -> Studio:
    return Studio(tmp_path_factory.mktemp("sound"))


@pytest.fixture(scope="session")
def healthy_examples(studio) -> list[Example]:
    machines = ("fan", "pump", "valve", "slide rail")
    return [example for machine in machines for example in studio.examples(machine, 14)]


@pytest.fixture(scope="session")
def fault_examples(studio) -> list[Example]:
    """One episode of each of the pump's faults, and nothing on the other machines."""
    return [
        *studio.examples("pump", 3, "cavitation", episode="monday"),
        *studio.examples("pump", 3, "knocking", episode="friday"),
    ]


@pytest.fixture(scope="session")
def baseline(healthy_examples) -> model.Model:
    return model.fit(healthy_examples)


@pytest.fixture(scope="session")
def classifier(healthy_examples, fault_examples) -> model.Model:
    return model.fit(healthy_examples + fault_examples, device="cpu")
