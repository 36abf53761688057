"""The demo's inspection stations. They begin once the rest of the plant is running."""

import itertools
import random
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _

from feedback.imports import importing
from feedback.models import TrainingRun
from harken.demo import cast
from ml_core.examples import NORMAL, Example
from ml_core.photos import reading, simulator
from ml_core.results import Kind
from plant import captures, machines
from plant.models import Capture

STATION = "simulated inspection station"
GOOD_PARTS, EACH_DEFECT = 48, 4  # that are simulated
MOST_TAUGHT = 120  # of real photos: each is read by the network before the station goes live
ROUND_S = 15  # each station sends one photo a round
DEFECT_EVERY, PAST_ROUNDS = 20, 12


def run(data: Path | None) -> None:
    if not data and not machines.find(STATION):
        area = _("Simulated line %(number)d") % {"number": 3}
        described = machines.described(STATION, type="flange", area=area, simulated=True)
        machines.add(described, by=None)
    while _is_busy():
        time.sleep(1)
    if not (players := cast.of(data or _simulated(), Kind.PHOTO)):
        return
    taught = [
        replace(e, machine=p.name) for p in players for e in _shuffled(p.taught)[:MOST_TAUGHT]
    ]
    plant = {m.name: m for m in importing.import_examples(taught, by=None).machines}
    # Without the pretrained network this lasts, and each station's page says what to do.
    while not all(m.deployments.filter(kind=Kind.PHOTO).exists() for m in plant.values()):
        time.sleep(1)

    reels = {
        p.name: [itertools.cycle(_shuffled(own)) for own in (p.healthy, p.faulty or p.healthy)]
        for p in players
    }
    for turn in itertools.count(-PAST_ROUNDS):
        at = timezone.now() + timedelta(seconds=min(turn, 0) * ROUND_S)
        for name, (good, bad) in reels.items():
            file = next(good if turn % DEFECT_EVERY else bad).source
            captures.receive(
                plant[name], file, name=f"{file.parent.name}/{file.name}", recorded_at=at
            )
        time.sleep(ROUND_S if turn >= 0 else 0)


def _is_busy() -> bool:
    training = TrainingRun.objects.filter(status__in=TrainingRun.UNFINISHED)
    unscored = Capture.objects.filter(status=Capture.Status.QUEUED, source=Capture.Source.FEED)
    return training.exists() or unscored.exists()


def _simulated() -> Path:
    """A folder of examples."""
    folder = settings.HOME / "simulated-photos"
    for seed, defect in enumerate([None] * GOOD_PARTS + sorted(simulator.DEFECTS * EACH_DEFECT)):
        file = folder / STATION / (defect or NORMAL) / f"simulated-{seed:02}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(reading.jpeg(simulator.simulate(seed, defect).pixels))
    return folder


def _shuffled(examples: list[Example]) -> list[Example]:
    return random.Random(0).sample(examples, len(examples))
