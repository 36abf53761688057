"""Simulated folders of examples, for timing alone. Each holds one machine, named for its kind."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import soundfile
from PIL import Image

from benchmarks.readings import exports
from ml_core.examples import NORMAL
from ml_core.photos import simulator as parts
from ml_core.results import Kind, iso
from ml_core.sound import simulator as sounds
from ml_core.sound.reading import RATE_HZ

HEALTHY, FAULTY = 30, 6  # clips of 10 s, photos, or exports of 42 channels
HEALTHY_ROWS, FAULTY_ROWS = 1000, 300  # in one export
FIRST_S, FIRST_SEED, UNSEEN = 1_790_000_000, 70_000, 2
LOG_EVENTS = 2000

Writer = Callable[[Path, int, bool], Path]  # a file's place without its suffix, its number, faulty


class Inputs(NamedTuple):
    healthy: Path  # a folder of examples
    labelled: Path  # the same with the faults
    faults: Path  # the folder of those in it
    unseen: list[Path]  # faulty, and in neither


def make(kind: Kind, folder: Path, times: int) -> Inputs:
    healthy, labelled, write = folder / "healthy", folder / "labelled", WRITERS[kind]
    made = []
    for place, count, faulty in (
        (healthy / kind / NORMAL, HEALTHY * times, False),
        (faults := labelled / kind / "worn", FAULTY * times, True),
        (folder / "unseen", UNSEEN, True),
    ):
        place.mkdir(parents=True)
        made += [write(place / str(n), n, faulty) for n in range(len(made), len(made) + count)]
    shutil.copytree(healthy, labelled, dirs_exist_ok=True)
    return Inputs(healthy, labelled, faults, made[-UNSEEN:])


def log(path: Path, times: int) -> Path:
    """Events all through the healthy readings, of which one in a thousand matters."""
    step_s = HEALTHY * HEALTHY_ROWS / LOG_EVENTS
    events = (
        f"{Kind.SENSORS},{iso(FIRST_S + n * step_s)},{'I' if (n + 1) % 1000 else 'E'}{n % 7}\n"
        for n in range(LOG_EVENTS * times)
    )
    path.write_text("machine,start,code\n" + "".join(events))
    return path


def _clip(place: Path, number: int, faulty: bool) -> Path:
    samples = sounds.simulate("pump", 9, FIRST_SEED + number, "cavitation" if faulty else None)
    soundfile.write(path := place.with_suffix(".wav"), samples, RATE_HZ)
    return path


def _export(place: Path, number: int, faulty: bool) -> Path:
    rows, fault = (FAULTY_ROWS, "imbalance") if faulty else (HEALTHY_ROWS, None)
    return exports.write(place.with_suffix(".csv"), FIRST_S + number * HEALTHY_ROWS, rows, fault)


def _photo(place: Path, number: int, faulty: bool) -> Path:
    part = parts.simulate(FIRST_SEED + number, "stain" if faulty else None)
    Image.fromarray(part.pixels).save(path := place.with_suffix(".jpg"))
    return path


WRITERS: dict[Kind, Writer] = {Kind.SOUND: _clip, Kind.SENSORS: _export, Kind.PHOTO: _photo}
