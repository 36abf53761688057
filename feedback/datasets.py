"""Freezing the accepted labels into what a run learns from, and what it is tested on."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from feedback.models import Excerpt, Label, TrainingRun
from ml_core.examples import NORMAL, Example
from ml_core.results import Kind
from plant.models import Channel

HOLD_OUT_ONE_IN = 5
PLENTY_HEALTHY = 50  # a baseline with fewer needs every clip
MAX_EXCERPTS = 40  # of one label: a long alarm is hours of near copies


@dataclass(frozen=True)
class Dataset:
    learned: list[Label]
    held_out: list[Label]
    context: dict[str, list[str]]  # the channels marked as such, by machine

    @cached_property
    def hash(self) -> str:
        """Of what the labels say about which data, whichever side of the split they fall."""
        said = sorted(
            (label.machine.name, label.classes, _content(excerpt), excerpt.span or ())
            for label in [*self.learned, *self.held_out]
            for excerpt in label.excerpts.all()
        )
        return hashlib.sha256(json.dumps([said, self.context]).encode()).hexdigest()


def freeze(run: TrainingRun) -> Dataset:
    accepted = (
        Label.objects.teaching()
        .filter(kind=run.kind, machine__in=run.machines.all())
        .select_related("machine", "review")
        .prefetch_related("faults", "excerpts__capture")
        .order_by("id")
    )
    labels = list(accepted.filter(statement=NORMAL) if run.first_baseline else accepted)
    # What a live version has learned cannot test it fairly, so holding that out would only cost.
    known = set(
        accepted.filter(learned_by__version__deployments__isnull=False).values_list("id", flat=True)
    )
    episodes = Counter(group for label in labels for group in _groups(label))
    held_out = {
        label.id
        for label in labels
        if label.id not in known
        and all(episodes[group] >= _enough_to_spare(label) for group in _groups(label))
        and _bucket(label.episode) == 0
    }
    context: dict[str, list[str]] = {}
    if run.kind == Kind.SENSORS:
        marked = Channel.objects.filter(machine__in=run.machines.all(), context=True)
        for machine, channel in marked.values_list("machine__name", "name"):
            context.setdefault(machine, []).append(channel)
    return Dataset(
        [label for label in labels if label.id not in held_out],
        [label for label in labels if label.id in held_out],
        context,
    )


def examples(labels: Sequence[Label]) -> list[Example]:
    return [example for label in labels for example in _examples_of(label)]


def _examples_of(label: Label) -> list[Example]:
    excerpts = list(label.excerpts.all())
    most = len(excerpts) if label.everyday else min(len(excerpts), MAX_EXCERPTS)
    spread = np.linspace(0, len(excerpts) - 1, most).round()
    return [
        Example(
            id=str(excerpt.capture_id or excerpt.id),
            source=excerpt.source,
            machine=label.machine.name,
            labels=label.classes,
            episode=label.episode,
            span=excerpt.span,
        )
        for excerpt in (excerpts[int(index)] for index in spread)
    ]


def _content(excerpt: Excerpt) -> str:
    return excerpt.capture.sha256 if excerpt.capture else str(excerpt.source.origins(excerpt.span))


def _groups(label: Label) -> list[tuple[int, str, bool]]:
    """The labels that could stand in for this one. Everyday data cannot for a new normal."""
    return [(label.machine_id, name, label.everyday) for name in label.classes]


def _enough_to_spare(label: Label) -> int:
    return PLENTY_HEALTHY if label.everyday else HOLD_OUT_ONE_IN


def _bucket(episode: str) -> int:
    return int.from_bytes(hashlib.sha256(episode.encode()).digest()) % HOLD_OUT_ONE_IN
