"""Dealing a folder's examples into folds, so that near copies are never on both sides."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from ml_core.examples import MIN_HEALTHY, NORMAL, Example
from ml_core.holdout import MIN_BLOCK_WINDOWS, MIN_EPISODES
from ml_core.results import Kind
from ml_core.sensors.grid import MIN_ROWS
from ml_core.sound.reading import survey
from ml_core.tables.table import US

LONGEST_WINDOW = 60  # rows, unless someone has asked for more


def deal(
    examples: Sequence[Example], kind: Kind, count: int, window: int | None = None
) -> list[tuple[list[Example], list[Example]]]:
    """Those to learn from and those to test on, for each fold that has any to test.

    Each class of each machine is shared out by whole files; where it has fewer than five, by
    contiguous blocks of them. What a baseline cannot do without is never tested.
    """
    classes: dict[tuple[str, tuple[str, ...]], list[Example]] = defaultdict(list)
    for example in examples:
        classes[example.machine, example.labels].append(example)
    dealt: list[tuple[int | None, Example]] = []
    turns = cycle(range(count))
    for (_machine, labels), members in sorted(classes.items()):
        distinct = _distinct(members)
        cuts = count if len(distinct) < MIN_EPISODES else 1
        episodes = [
            e for each in distinct for e in _cut(each, kind, cuts, window or LONGEST_WINDOW)
        ]
        spare = [sum(size for size, _episode in episodes) - _least(kind, labels)] * count
        for (size, episode), fold in zip(episodes, turns, strict=False):
            tested = size <= spare[fold]
            spare[fold] -= size * tested
            dealt.append((fold if tested else None, episode))
    return [
        ([e for own, e in dealt if own != fold], [e for own, e in dealt if own == fold])
        for fold in sorted({fold for fold, _example in dealt if fold is not None})
    ]


def _least(kind: Kind, labels: tuple[str, ...]) -> int:
    return 0 if labels != (NORMAL,) else MIN_ROWS if kind == Kind.SENSORS else MIN_HEALTHY


def _distinct(examples: Sequence[Example]) -> list[Example]:
    """One of each file's copies, in an order that only their content decides."""
    found = {}
    for example in examples:
        with getattr(example.source, "path", example.source).open("rb") as file:
            found[hashlib.file_digest(file, "sha256").digest()] = example
    return [found[digest] for digest in sorted(found)]


def _cut(example: Example, kind: Kind, cuts: int, window: int) -> list[tuple[int, Example]]:
    """Into as many blocks as it is long enough for, each with its number of windows or rows."""
    if kind == Kind.PHOTO:
        return [(1, example)]
    if kind == Kind.SOUND:
        spans, gap, shortest = np.array([span for span, _why in survey(example.source)]), 0, 1
    else:
        times_us = np.concatenate([[], *(table.times_us for table in example.source.tables())])
        # A verdict reads back a window, which must not reach into the block before.
        spans, gap = np.column_stack([times_us, times_us]) / US, window - 1
        shortest = MIN_BLOCK_WINDOWS * window
    if (cuts := min(cuts, len(spans) // shortest)) < 2:
        return [(len(spans), example)]
    first, *later = np.array_split(spans, cuts)
    return [
        (len(block), replace(example, span=(float(block[0, 0]), float(block[-1, 1]))))
        for block in (first, *(block[gap:] for block in later))
    ]
