"""When a machine has readings, for thousands of spans in one pass over their times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml_core import spans
from ml_core.examples import Span
from ml_core.tables.table import US
from plant import blocks
from plant.models import Block
from plant.stored import Stored

GAP = 5  # times the usual spacing: the time between rows further apart has no readings


@dataclass(frozen=True)
class Coverage:
    runs: list[Span]  # in order; a row stands for the time until the next is due
    held: list[Span | None]  # for each span asked about, from its first reading to its last

    def seconds(self, asked: Sequence[Span]) -> np.ndarray:
        """(span,) how much of each has readings."""
        if not self.runs or not asked:
            return np.zeros(len(asked))
        so_far_s = np.r_[0, np.cumsum(np.diff(self.runs))].repeat(2)[1:-1]
        return np.diff(np.interp(asked, np.ravel(self.runs), so_far_s)).ravel()


def of(machine_id: int, whole: Span, asked: Sequence[Span]) -> Coverage:
    """The spans asked about lie within the whole."""
    edges_s = np.reshape(asked, (-1, 2))
    firsts_s, lasts_s = np.full(len(asked), np.inf), np.full(len(asked), -np.inf)
    runs: list[Span] = []
    step_s = Stored(machine_id).spacing_s()  # for blocks of one row
    found = Block.objects.filter(machine=machine_id, end_s__gte=whole[0], start_s__lte=whole[1])
    for block in found.iterator(100):
        if not len(times_s := _measured_s(block)):
            continue
        first, after = (
            times_s.searchsorted(edges_s[:, 0]),
            times_s.searchsorted(edges_s[:, 1], "right"),
        )
        met = first < after
        firsts_s[met] = np.minimum(firsts_s[met], times_s[first[met]])
        lasts_s[met] = np.maximum(lasts_s[met], times_s[after[met] - 1])
        step_s = float(np.median(np.diff(times_s))) if len(times_s) > 1 else step_s
        breaks = np.flatnonzero(np.diff(times_s) > GAP * step_s)
        runs += zip(
            times_s[np.r_[0, breaks + 1]].tolist(),
            (times_s[np.r_[breaks, -1]] + step_s).tolist(),
            strict=True,
        )
    held = zip(firsts_s.tolist(), lasts_s.tolist(), strict=True)
    return Coverage(spans.joined(runs), [span if span[0] <= span[1] else None for span in held])


def _measured_s(block: Block) -> np.ndarray:
    """The times of its rows. A file's outline shows which are blank, with no value being read."""
    known = blocks.unpacked(block)
    measured = ~np.isnan(known.values).all(axis=1)
    if not block.file:
        return known.times_us[measured] / US
    times_us = blocks.read(block, keys=()).times_us
    return times_us[measured.repeat(blocks.OUTLINE_ROWS)[: len(times_us)]] / US
