"""All of MIMII, or a development set of DCASE's task 2, as its archives unpack."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from ml_core import folders
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example
from ml_core.results import Kind

FOLDS, FAULTY = 5, "abnormal"
DCASE_UNIT = re.compile(r"id_\d+|section_\d+")  # one machine; sections came in 2021
DCASE_LABEL = re.compile(r"(?:^|_)(normal|anomaly)_")


def examples(folder: Path) -> list[Example]:
    """Clips whose label was withheld, as in DCASE's evaluation sets, are left out."""
    files = folders.files_in(folder, Kind.SOUND)
    found = [each for file in files if (each := _example(file, file.relative_to(folder)))]
    if {each.labels for each in found} != {(NORMAL,), (FAULTY,)}:
        raise Refusal(
            f"{folder}: it has neither mimii-folds.csv, nor the healthy and faulty clips of "
            "MIMII or DCASE; unpack their archives into it"
        )
    return found


def folds(found: list[Example]) -> dict[str, int]:
    """By id. Each machine's healthy clips and its faulty ones are dealt out in turn."""
    dealt: Counter[tuple[str, tuple[str, ...]]] = Counter()
    fold_of = {}
    for place in np.random.default_rng(0).permutation(len(found)):
        example = found[place]
        fold_of[example.id] = dealt[example.machine, example.labels] % FOLDS
        dealt[example.machine, example.labels] += 1
    return fold_of


def _example(file: Path, place: Path) -> Example | None:
    machine = place.parts[:-2]
    if file.parent.name in (NORMAL, FAULTY):  # fan/id_00/normal/00000000.wav
        label = file.parent.name
    elif (unit := DCASE_UNIT.search(file.stem)) and (said := DCASE_LABEL.search(file.stem)):
        # fan/train/normal_id_00_00000000.wav
        machine, label = (*machine, unit[0]), NORMAL if said[1] == NORMAL else FAULTY
    else:
        return None
    return Example(place.as_posix(), file, "/".join(machine), (label,), place.as_posix())
