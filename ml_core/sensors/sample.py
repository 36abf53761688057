"""As much of a machine's healthy history as bounded memory allows, on its own grid."""

import hashlib
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ml_core.detector import Job
from ml_core.examples import Example, canonical
from ml_core.language import gettext as _
from ml_core.sensors import grid, statistics
from ml_core.sensors.grid import Grid
from ml_core.tables.table import Readings, Table, merge

BLOCK_ROWS = 2048
MAX_ROWS, MAX_CELLS = 200_000, 3_000_000
MIN_BLOCKS = 8
SURVEY_ROWS = 5000  # that the step is chosen from, in each example
MAX_NAMED = 20  # examples


@dataclass(frozen=True)
class Sample:
    machine: str
    channels: tuple[str, ...]
    units: dict[str, str]
    examples: tuple[str, ...]
    step_s: int
    grids: list[Grid]  # even, and in time order
    rows: int  # in the whole history
    digest: str  # of the whole history

    def note(self, text: str) -> str:
        return f"{self.machine or _('The machine')}: {text}."


class _Block(NamedTuple):
    digest: bytes  # which also orders blocks at random, whatever order they came in
    names: tuple[str, ...]
    grid: Grid


def draw(examples: Sequence[Example[Readings]], single_rows: bool, job: Job) -> Sample:
    """From the healthy examples of one machine."""
    step_s = _step(examples)
    spellings: dict[str, str] = {}
    units: dict[str, str] = {}
    blocks: dict[bytes, _Block] = {}
    rows, digest = 0, 0
    for done, example in enumerate(examples):
        for table in _joined(example.source.tables(example.span)):
            for name in table.channels:
                spellings.setdefault(canonical(name), name)
            units |= {spellings[canonical(name)]: unit for name, unit in table.units.items()}
            for block in _blocks(table, step_s, single_rows):
                if block.digest not in blocks:
                    rows += len(block.grid)
                    digest ^= int.from_bytes(block.digest)
                    blocks[block.digest] = block
            blocks = _thinned(blocks, tuple(spellings), slack=1.5)
            job.progress(done / len(examples), _("Reading tables"))
    channels = tuple(spellings.values())
    kept = _thinned(blocks, tuple(spellings), slack=1).values()
    ordered = sorted(kept, key=lambda block: (block.grid.first_s[0], block.digest))
    grids = _stretches([_aligned(block, tuple(spellings)) for block in ordered])
    ids = tuple(sorted(example.id for example in examples)[:MAX_NAMED])
    return Sample(examples[0].machine, channels, units, ids, step_s, grids, rows, f"{digest:x}")


def _joined(tables: Iterator[Table], rows: int = SURVEY_ROWS) -> Iterator[Table]:
    """However small the pieces come, in tables of at least so many rows, but for the last."""
    waiting: list[Table] = []
    count = 0
    for table in tables:
        waiting.append(table)
        if (count := count + len(table)) >= rows:
            yield merge(waiting)
            waiting, count = [], 0
    if count:
        yield merge(waiting)


def _step(examples: Sequence[Example[Readings]]) -> int:
    """The step that most of the history calls for."""
    heads = (next(_joined(e.source.tables(e.span)), None) for e in examples)
    found = [(grid.step_of(head), len(head)) for head in heads if head is not None]
    if not found:
        return 1
    steps_s, rows = zip(*found, strict=True)
    return int(np.quantile(steps_s, 0.5, weights=rows, method="inverted_cdf"))


def _blocks(table: Table, step_s: int, single_rows: bool) -> Iterator[_Block]:
    names = tuple(sorted(map(canonical, table.channels)))
    parts = (
        grid.single_rows([table], names) if single_rows else grid.averaged([table], names, step_s)
    )
    first, *rest = parts
    whole = sum(rest, first)
    # Cut at long gaps too, so that empty rows never far outnumber the others.
    cut = (np.diff(whole.steps // BLOCK_ROWS) > 0) | (np.diff(whole.steps) > 60)
    edges = [0, *(np.flatnonzero(cut) + 1), len(whole)]
    for start, end in pairwise(edges):
        part = whole[start:end].even()
        digest = hashlib.sha256(repr(names).encode() + part.first_s.tobytes())
        digest.update(np.nan_to_num(part.values, nan=np.inf).tobytes())
        yield _Block(digest.digest(), names, deepcopy(part))  # a view would keep the whole table


def _aligned(block: _Block, names: tuple[str, ...]) -> Grid:
    table = Table(block.grid.steps, block.names, block.grid.values)
    return replace(block.grid, values=table.columns(names))


def _thinned(
    blocks: dict[bytes, _Block], names: tuple[str, ...], slack: float
) -> dict[bytes, _Block]:
    """Blocks at random, and those least like them, so that a rare load or season is not lost."""
    most = max(min(MAX_ROWS, MAX_CELLS // max(len(names), 1)), MIN_BLOCKS * grid.MIN_ROWS)
    if sum(len(block.grid) for block in blocks.values()) <= slack * most:
        return blocks
    ranked = [blocks[digest] for digest in sorted(blocks)]
    sizes = np.array([len(block.grid) for block in ranked])
    means = np.array([statistics.mean(_aligned(block, names).values) for block in ranked])
    means -= statistics.mean(means)
    places = np.nan_to_num(means / np.fmax(statistics.rms(means), 1e-300))
    kept = np.cumsum(sizes) - sizes < 0.75 * most
    distances = cdist(places, places[kept]).min(axis=1)
    while sizes[kept].sum() < most and distances.max() > 0:
        kept[farthest := distances.argmax()] = True
        distances = np.minimum(distances, cdist(places, places[[farthest]])[:, 0])
    return {block.digest: block for block, keep in zip(ranked, kept, strict=True) if keep}


def _stretches(grids: list[Grid]) -> list[Grid]:
    """Grids that follow each other without a gap, joined."""
    joined: list[Grid] = []
    for each in grids:
        if joined and 0 <= each.steps[0] - joined[-1].steps[-1] <= 1:
            joined[-1] += each[int(each.steps[0] == joined[-1].steps[-1]) :]
        else:
            joined.append(each)
    return joined
