"""Simulated photos, as files."""

import io

import numpy as np
import pytest
from PIL import Image

from ml_core.errors import Refusal
from ml_core.photos import simulator, weights


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def part(seed, defect=None):
    return Image.fromarray(simulator.simulate(seed, defect).pixels)


def good(seed):
    return encoded(part(seed))


def stained(seed):
    return encoded(part(seed, "stain"))


def black(seed=0):
    return encoded(Image.fromarray(np.zeros((120, 160 + seed, 3), np.uint8)))


def write(folder, make, seeds):
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{make.__name__}-{seed}.jpg" for seed in seeds]
    for path, seed in zip(paths, seeds, strict=True):
        path.write_bytes(make(seed))
    return paths


def require_weights():
    try:
        weights.fetch()
    except Refusal as refusal:
        pytest.skip(str(refusal))
