from types import SimpleNamespace

import numpy as np
import pytest

from explain import marks
from ml_core.photos import simulator


def explained(part):
    """With the blame where the defect is, on a coarse grid."""
    blame = part.mask[:352].reshape(16, 22, 16, 30).mean(axis=(1, 3))
    return SimpleNamespace(values=blame, signal=SimpleNamespace(values=part.pixels[:352]))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("defect", "look"),
    [("scratch", "darker line"), ("pit", "darker spot"), ("stain", "coloured spot")],
)
def test_a_mark_looks_the_same_wherever_it_lies(defect, look, seed):
    found = marks.look(explained(simulator.simulate(seed, defect)))
    assert max(found, key=found.get) == look


def test_a_photo_with_no_blame_has_no_look():
    assert marks.look(explained(simulator.simulate(0))) == {}


def test_blame_in_the_corner_of_a_thin_strip_has_a_look():
    pixels = np.full((16, 640, 3), 100, np.uint8)
    pixels[:4, 4:8] = 220
    blame = np.eye(1, 256).reshape(4, 64)
    found = marks.look(SimpleNamespace(values=blame, signal=SimpleNamespace(values=pixels)))
    assert max(found, key=found.get) == "brighter spot"
