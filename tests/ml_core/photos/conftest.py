"""Simulated parts on disk, and the models that several files share."""

from itertools import count

import numpy as np
import pytest
from PIL import Image

from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.photos.simulator import simulate
from tests.photos import require_weights


class Station:
    """Writes photos to files with no extension, as the server stores them."""

    def __init__(self, folder):
        self.folder, self.numbers = folder, count()

    def file(self, pixels):
        path = self.folder / str(next(self.numbers))
        Image.fromarray(np.clip(pixels, 0, 255).astype(np.uint8)).save(path, "BMP")
        return path

    def part(self, defect=None, seed=0):
        """Not among the seeds of any example."""
        return simulate(500 + seed, defect).pixels

    def example(self, pixels, *labels, machine="lathe", **options):
        path = self.file(pixels)
        return Example(path.name, path, machine, labels or (NORMAL,), path.name, **options)

    def examples(self, seeds, defect=None, label=None, **options):
        label = label or defect or NORMAL
        return [self.example(simulate(seed, defect).pixels, label, **options) for seed in seeds]

    def fit(self, examples, **options):
        return model.fit(examples, kind="photo", cache=self.folder / "cache", **options)

    def judge(self, fitted, pixels, machine="lathe"):
        (prediction,) = fitted.predict(machine, self.file(pixels))
        return prediction


@pytest.fixture(scope="session")
def station(tmp_path_factory):
    require_weights()
    return Station(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="session")
def good_parts(station):
    return station.examples(range(16))


@pytest.fixture(scope="session")
def faulty_parts(station):
    return station.examples(range(100, 104), "pit") + station.examples(range(110, 114), "scratch")


@pytest.fixture(scope="session")
def photo_baseline(station, good_parts):
    return station.fit(good_parts)


@pytest.fixture(scope="session")
def photo_classifier(station, good_parts, faulty_parts):
    return station.fit(good_parts + faulty_parts)
