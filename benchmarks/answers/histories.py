"""The labelled sets as a new plant has them: a little healthy data, and the rest as history."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from benchmarks.sound import clips
from detection.models import Prediction
from feedback.imports import importing, table_imports
from ml_core import folders
from ml_core.examples import MIN_HEALTHY, NORMAL, Example
from ml_core.tables.files import TableFile
from ml_core.tables.table import US, merge
from tests.readings import write

APART_S = 3600
TESTED_ROWS = 240


class Secret(NamedTuple):
    """A file that was imported without its labels."""

    example: Example
    verdicts: Callable[[], QuerySet[Prediction]]


def mimii(data: Path, _folder: Path) -> list[Secret]:
    examples, random = clips.mimii(data), np.random.default_rng(0)
    healthy = []
    for machine in sorted({example.machine for example in examples}):
        own = [example for example in clips.healthy(examples) if example.machine == machine]
        healthy += [own[at] for at in random.permutation(len(own))[:MIN_HEALTHY]]
    rest = [example for example in examples if example not in healthy]
    importing.import_examples([*healthy, *(replace(e, labels=()) for e in rest)], by=None)
    return [Secret(e, Prediction.objects.filter(capture__name=e.id).all) for e in rest]


def hydraulic(data: Path, folder: Path) -> list[Secret]:
    """Its runs are moved apart in time, so that no window holds rows of two."""
    files, history, secrets, start_s = [], [], [], 1_600_000_000 // APART_S * APART_S
    for number, run in enumerate(folders.scan(data / "hydraulic")):
        table = merge(TableFile(run.source).tables(None))
        table = replace(table, times_us=table.times_us - table.times_us[0] + start_s * US)
        start_s = int(table.span[1] // APART_S + 2) * APART_S
        if run.labels == (NORMAL,):
            files.append(replace(run, machine="rig", source=write(folder / f"{number}.csv", table)))
            continue
        history.append(table)
        example = replace(run, machine="rig", source=table.take(slice(TESTED_ROWS)))
        secrets.append(Secret(example, Prediction.objects.filter(end_s__range=table.span).all))
    whole = Example("history", write(folder / "history.csv", merge(history)), "rig", (), "")
    table_imports.import_files([*files, whole])
    return secrets
