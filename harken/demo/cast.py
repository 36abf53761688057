"""The demo's machines, and which of their clips or photos are taught and which are played."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import soundfile

from ml_core import folders
from ml_core.examples import MIN_HEALTHY, NORMAL, Example
from ml_core.results import Kind
from ml_core.sound import simulator
from ml_core.sound.reading import RATE_HZ

HEALTHY_CLIPS = 36  # of each simulated machine
FAULTY_CLIPS = 8
CLIP_S = 6.0


@dataclass(frozen=True)
class Player:
    """One machine. It plays all its healthy files, and the faulty ones that it was not taught."""

    name: str
    taught: list[Example]
    healthy: list[Example]
    faulty: list[Example]


def of(folder: Path, kind: Kind) -> list[Player]:
    """The machines in a folder of examples that have healthy captures enough."""
    alike = [e for e in folders.scan(folder) if e.labels and folders.kind_of(e.source) == kind]
    examples = sorted(alike, key=lambda e: e.machine)
    players = []
    for name, group in groupby(examples, lambda e: e.machine):
        own = list(group)
        healthy = [e for e in own if e.labels == (NORMAL,)]
        faulty = [e for e in own if e.labels != (NORMAL,)]
        if len(healthy) >= MIN_HEALTHY:
            unseen = healthy[3::4][: len(healthy) - MIN_HEALTHY]
            taught = [e for e in healthy if e not in unseen] + faulty[1::2]
            players.append(Player(name or folder.resolve().name, taught, healthy, faulty[::2]))
    return players


def simulate(folder: Path) -> None:
    """Write a folder of examples for two simulated machines of each type."""
    for machine_type, faults in simulator.FAULTS.items():
        for unit, fault in enumerate(faults, start=1):
            machine = folder / f"simulated {machine_type} {unit}"
            for seed in range(HEALTHY_CLIPS + FAULTY_CLIPS):
                heard = fault if seed >= HEALTHY_CLIPS else None
                file = machine / (heard or NORMAL) / f"simulated-{seed:02}.wav"
                file.parent.mkdir(parents=True, exist_ok=True)
                samples = simulator.simulate(machine_type, unit, seed, heard, CLIP_S)
                soundfile.write(file, samples, RATE_HZ)
