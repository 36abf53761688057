"""Made-up sketches, in which each fault has a direction of its own."""

import numpy as np

from ml_core.watching.sketches import Levels, Sketch

FEATURES = 60
WAYS = dict(
    zip(("leak", "rub", "knock"), np.random.default_rng(0).normal(size=(3, FEATURES)), strict=True)
)


def sketch(random, *faults, shift=0.0, score=None):
    look = random.normal(size=FEATURES) + 2 * sum(WAYS.get(name, 0) for name in faults)
    score = score or (2.0 if WAYS.keys() & faults else random.uniform(0, 0.5))
    values = random.normal(size=3) + shift
    levels = Levels(["a", "b", "c"], ["dB"] * 3, values, np.zeros(3), np.full(3, 3.0))
    return Sketch(score, score > 1, look, levels)
