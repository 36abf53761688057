"""Simulated clips, as files."""

import io
from functools import lru_cache

import numpy as np
import soundfile

from ml_core.sound import simulator
from ml_core.sound.reading import RATE_HZ

SECONDS = 3.0
FAULT = simulator.FAULTS["fan"][0]


def samples(seed, fault=None, hum=False):
    sound = simulator.simulate("fan", 1, seed, fault, SECONDS)
    if hum:
        sound = sound + sound.std() * np.sin(2 * np.pi * 1234 * np.arange(len(sound)) / RATE_HZ)
    return sound


def wav(sound):
    file = io.BytesIO()
    soundfile.write(file, sound, RATE_HZ, format="WAV")
    return file.getvalue()


@lru_cache
def healthy(seed):
    return wav(samples(seed))


@lru_cache
def faulty(seed):
    return wav(samples(seed, FAULT))


@lru_cache
def humming(seed):
    return wav(samples(seed, hum=True))


def silent(seed=0):
    return wav(np.zeros(int(SECONDS * RATE_HZ) + seed))


def write(folder, make, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{make.__name__.strip('<>')}-{seed}.wav" for seed in seeds]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(make(seed))
    return paths
