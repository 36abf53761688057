"""The crowd's latest readings as a feed leaves them: a file an hour, and verdicts in folds."""

import numpy as np
from django.conf import settings

from benchmarks.crowding.bulk import fields_of, insert, next_ids, times
from benchmarks.crowding.episodes import Plant
from detection.folds import Fold
from detection.models import Prediction
from ml_core.results import Kind, Verdict
from ml_core.tables.table import US
from plant import blocks
from plant.models import Block
from tests import readings

HOURS = 4  # of every machine with sensors. The first has more
BEAT_S, FOLD = 5, 120


def write(plant: Plant, days: int, random: np.random.Generator) -> None:
    """At 1 Hz. The machines share their files."""
    machines = plant.machines[plant.kinds == Kind.SENSORS]
    version = int(plant.versions[0])
    last_s = int(plant.ticks_s[-1]) // 600 * 600
    readings.Clock.set()
    for ago in range(24 * days, 0, -1):
        fed, start_s = machines if ago <= HOURS else machines[:1], last_s - 3600 * ago
        block = blocks.filed(readings.pump(start_s, 3600), settings.READINGS_DIR / "crowd")
        insert(Block, **fields_of(block) | {"machine": fed})
        for period_s in range(start_s, start_s + 3600, BEAT_S * FOLD):
            _fold(fed, period_s + 1.5 + BEAT_S * np.arange(FOLD), version, random)


def _fold(fed: np.ndarray, ends_s: np.ndarray, version: int, random: np.random.Generator) -> None:
    ids = next_ids(Prediction, FOLD * len(fed)).reshape(FOLD, -1).T  # (machine, verdict)
    ends_us, scores = (ends_s[:-1] * US).astype(int), random.uniform(0.1, 0.9, FOLD - 1)
    packed = [Fold(own[:-1], ends_us - BEAT_S * US, ends_us, scores).packed() for own in ids]
    start, end = times(ends_s[-2:])
    insert(
        Prediction,
        id=ids[:, -1],
        machine=fed,
        packed=np.array(packed, object),
        start=np.full(len(fed), start),
        end=np.full(len(fed), end),
        **{"kind": Kind.SENSORS, "version": version, "verdict": Verdict.NORMAL, "folded": FOLD - 1},
        **{"start_s": ends_s[-2], "end_s": ends_s[-1], "score": 0.5, "threshold": 1},
    )
