"""Dealing a folder's examples into folds, so that near copies are never on both sides."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import cycle

import numpy as np

from ml_core.examples import MIN_HEALTHY, NORMAL, Example
from ml_core.holdout import MIN_BLOCK_WINDOWS, MIN_EPISODES
from ml_core.language import gettext as _
from ml_core.results import Kind
from ml_core.sensors.grid import MIN_ROWS, step_of
from ml_core.sound.reading import CLIP_SECONDS, WINDOW_SECONDS, survey
from ml_core.tables.table import US

LONGEST_WINDOW = 60  # rows, unless someone has asked for more
FEWEST_WINDOWS = CLIP_SECONDS // WINDOW_SECONDS + 1  # a shorter block of sound is heard as one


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
    turns, folds = cycle(range(count)), dict[Hashable, int]()
    for (_machine, labels), members in sorted(classes.items()):
        distinct = _distinct(members)
        cuts = count if len(distinct) < MIN_EPISODES else 1
        episodes = [
            (digest, *block)
            for digest, each in distinct.items()
            for block in _cut(each, kind, cuts, window or LONGEST_WINDOW)
        ]
        spare = [sum(size for _digest, size, _episode in episodes) - _least(kind, labels)] * count
        for (digest, size, episode), turn in zip(episodes, turns, strict=False):
            fold = folds.setdefault((digest, episode.span), turn)  # with its copy in another folder
            tested = size <= spare[fold]
            spare[fold] -= size * tested
            dealt.append((fold if tested else None, episode))
    return [
        ([e for own, e in dealt if own != fold], [e for own, e in dealt if own == fold])
        for fold in sorted({fold for fold, _example in dealt if fold is not None})
    ]


def _least(kind: Kind, labels: tuple[str, ...]) -> int:
    return 0 if labels != (NORMAL,) else MIN_ROWS if kind == Kind.SENSORS else MIN_HEALTHY


def _distinct(examples: Sequence[Example]) -> dict[bytes, Example]:
    """One of each file's copies, by its digest, in an order that only their content decides."""
    found = {}
    for example in examples:
        with getattr(example.source, "path", example.source).open("rb") as file:
            found[hashlib.file_digest(file, "sha256").digest()] = example
    return dict(sorted(found.items()))


def _cut(example: Example, kind: Kind, cuts: int, window: int) -> list[tuple[int, Example]]:
    """Into as many blocks as it is long enough for, each with its number of windows or rows."""
    if kind == Kind.PHOTO:
        return [(1, example)]
    if kind == Kind.SOUND:
        usable = [span for span, problem in survey(example.source) if not problem]
        spans, gap, shortest = np.array(usable), 0, FEWEST_WINDOWS
    else:
        # A verdict reads back a window, which must not reach into the block before.
        spans, gap, shortest = _rows(example, window), window - 1, MIN_BLOCK_WINDOWS * window
    if (cuts := min(cuts, len(spans) // shortest)) < 2:
        return [(len(spans), example)]
    first, *later = np.array_split(spans, cuts)
    found = []
    for number, block in enumerate((first, *(block[gap:] for block in later)), 1):
        name = _("%(file)s, block %(number)d of %(count)d")
        name %= {"file": example.id, "number": number, "count": cuts}
        span = float(block[0, 0]), float(block[-1, 1])
        found.append((len(block), replace(example, id=name, span=span)))
    return found


def _rows(example: Example, window: int) -> np.ndarray:
    """The span of each row as a model sees it: faster readings are averaged into one a step."""
    step_us, times = 1, [np.empty(0, np.int64)]
    for number, table in enumerate(example.source.tables()):
        if not number and window > 1:
            step_us = step_of(table) * US
        times.append(table.times_us)
    times_us = np.unique(np.concatenate(times))
    _steps, firsts, counts = np.unique(times_us // step_us, return_index=True, return_counts=True)
    return np.column_stack([times_us[firsts], times_us[firsts + counts - 1]]) / US
