"""The public recordings, split as the protocols ask."""

import csv
from collections.abc import Iterator
from pathlib import Path

from benchmarks.sound import downloads
from ml_core import folders
from ml_core.examples import NORMAL, Example
from ml_core.results import FLAGGED, Prediction
from ml_core.sound.model import SoundModel

FOLDS = "mimii-folds.csv"
SLIDER_TRAINING = 60


def mimii(data: Path) -> list[Example]:
    """The sample, or whatever was downloaded in its place."""
    return folders.scan(data / "mimii") if is_sample(data) else downloads.examples(data)


def is_sample(data: Path) -> bool:
    return (data / FOLDS).is_file()


def mimii_folds(data: Path) -> Iterator[tuple[list[Example], list[Example]]]:
    """For each fold, the other folds' clips and its own."""
    examples = mimii(data)
    if is_sample(data):
        with (data / FOLDS).open() as file:
            fold_of = {row["file"]: int(row["fold"]) for row in csv.DictReader(file)}
    else:
        fold_of = downloads.folds(examples)
    for fold in sorted(set(fold_of.values())):
        yield (
            [example for example in examples if fold_of[example.id] != fold],
            [example for example in examples if fold_of[example.id] == fold],
        )


def slider(data: Path) -> tuple[list[Example], list[Example], list[Example]]:
    """The first 60 healthy clips, the other 20, and the faulty ones."""
    examples = folders.scan(data / "dcase2020-slider")
    return (
        healthy(examples)[:SLIDER_TRAINING],
        healthy(examples)[SLIDER_TRAINING:],
        faulty(examples),
    )


def types(examples: list[Example]) -> dict[str, str]:
    """As `harken fit` has them: the folder above each machine's own."""
    return {example.machine: example.machine.rpartition("/")[0] for example in examples}


def healthy(examples: list[Example]) -> list[Example]:
    return [example for example in examples if example.labels == (NORMAL,)]


def faulty(examples: list[Example]) -> list[Example]:
    return [example for example in examples if example.labels != (NORMAL,)]


def predict(model: SoundModel, example: Example) -> Prediction:
    (prediction,) = model.predict(example.machine, example.source)
    return prediction


def flags(model: SoundModel, example: Example) -> bool:
    return predict(model, example).verdict in FLAGGED
