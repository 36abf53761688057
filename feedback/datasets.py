"""Freezing the accepted labels into what a run learns from, and what it is tested on."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from feedback.models import Label, TrainingRun
from ml_core.examples import Example

HOLD_OUT_ONE_IN = 5
MAX_EXCERPTS = 40  # of one label: a long alarm is hours of near copies


@dataclass(frozen=True)
class Dataset:
    learned: list[Label]
    held_out: list[Label]

    @property
    def hash(self) -> str:
        """Of what the labels say about which sound, whichever side of the split they fall."""
        said = sorted(
            (label.machine.name, label.classes, excerpt.capture.sha256, excerpt.span or ())
            for label in [*self.learned, *self.held_out]
            for excerpt in label.excerpts.all()
        )
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()


def freeze(run: TrainingRun) -> Dataset:
    accepted = (
        Label.objects.accepted()
        .filter(kind=run.kind, machine__in=run.machines.all())
        .exclude(statement=Label.Statement.SENSOR)  # says nothing of the machine
        .select_related("machine", "review")
        .prefetch_related("faults", "excerpts__capture")
        .order_by("id")
    )
    if run.first_baseline:
        return Dataset(list(accepted.filter(statement=Label.Statement.NORMAL)), [])

    labels = list(accepted)
    # What a live version has learned cannot test it fairly, so holding that out would only cost.
    known = set(
        accepted.filter(learned_by__version__deployments__isnull=False).values_list("id", flat=True)
    )
    episodes = Counter(name for label in labels for name in label.classes)
    held_out = {
        label.id
        for label in labels
        if label.id not in known
        and all(episodes[name] >= HOLD_OUT_ONE_IN for name in label.classes)
        and _bucket(label.episode) == 0
    }
    return Dataset(
        [label for label in labels if label.id not in held_out],
        [label for label in labels if label.id in held_out],
    )


def examples(labels: Sequence[Label]) -> list[Example]:
    return [example for label in labels for example in _examples_of(label)]


def _examples_of(label: Label) -> list[Example]:
    excerpts = list(label.excerpts.all())
    spread = np.linspace(0, len(excerpts) - 1, min(len(excerpts), MAX_EXCERPTS)).round()
    return [
        Example(
            id=str(excerpt.capture_id),
            path=excerpt.capture.path,
            machine=label.machine.name,
            labels=label.classes,
            episode=label.episode,
            span=excerpt.span,
        )
        for excerpt in (excerpts[int(index)] for index in spread)
    ]


def _bucket(episode: str) -> int:
    return int.from_bytes(hashlib.sha256(episode.encode()).digest()) % HOLD_OUT_ONE_IN
