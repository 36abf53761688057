"""As much of a machine's healthy history as bounded memory allows, on its own grid."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from ml_core.detector import Job
from ml_core.examples import Example, canonical
from ml_core.language import gettext as _
from ml_core.sensors import grid, statistics
from ml_core.sensors.grid import Grid
from ml_core.tables.table import Readings, Table, merge

MAX_ROWS, MAX_CELLS = 200_000, 4_000_000
BLOCK_ROWS = 2048
MIN_BLOCK_ROWS = 100  # what a shorter block counts as, since each takes its time to learn from
LONG_GAP_ROWS = 120
TABLE_ROWS = 5000  # that a step is chosen from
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
    origin: tuple[float, bytes]  # the time and digest of its example's first block
    grid: Grid
    means: dict[str, float]  # by canonical name, in the grid's order

    @property
    def cost(self) -> int:
        return max(len(self.grid), MIN_BLOCK_ROWS)


@dataclass
class _Pool:
    step_s: int = 0  # the first table chooses it, if it is not given
    votes: Counter[int] = field(default_factory=Counter)  # rows, by the step that they call for
    spellings: dict[str, str] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    blocks: dict[bytes, _Block] = field(default_factory=dict)
    rows: int = 0
    digest: int = 0

    def read(self, examples: Sequence[Example[Readings]], single_rows: bool, job: Job) -> None:
        for done, example in enumerate(examples):
            origin = None
            for table in _joined(example.source.tables(example.span)):
                job.progress(done / len(examples), _("Reading tables"))
                self._note(table)
                names = sorted(map(canonical, table.channels))
                for part in _blocks(table, names, self.step_s, single_rows):
                    content = repr(names).encode() + part.first_s.tobytes() + part.values.tobytes()
                    digest = hashlib.sha256(content).digest()
                    origin = origin or (part.first_s[0], digest)
                    if digest not in self.blocks:
                        means = dict(zip(names, statistics.mean(part.values), strict=True))
                        self.blocks[digest] = _Block(digest, origin, part, means)
                        self.rows += len(part)
                        self.digest ^= int.from_bytes(digest)
                self.thin(slack=1.5)
        self.thin(slack=1)

    def _note(self, table: Table) -> None:
        step_s = grid.step_of(table.take(slice(TABLE_ROWS)))
        self.step_s = self.step_s or step_s
        self.votes[step_s] += len(table)
        for name in table.channels:
            self.spellings.setdefault(canonical(name), name)
        self.units |= {self.spellings[canonical(name)]: u for name, u in table.units.items()}

    def thin(self, slack: float) -> None:
        """Keep blocks at random, and those least like them, so that no load or season is lost."""
        most = min(MAX_ROWS, MAX_CELLS // max(len(self.spellings), 1))
        if sum(block.cost for block in self.blocks.values()) <= slack * most:
            return
        ranked = [self.blocks[digest] for digest in sorted(self.blocks)]
        costs = np.array([block.cost for block in ranked])
        means = np.array([[b.means.get(name, np.nan) for name in self.spellings] for b in ranked])
        means -= statistics.mean(means)
        places = np.nan_to_num(means / np.fmax(statistics.rms(means), 1e-300))
        kept = np.cumsum(costs) - costs < 0.75 * most
        distances = cdist(places, places[kept]).min(axis=1)
        while costs[kept].sum() < most and distances.max() > 0:
            kept[farthest := distances.argmax()] = True
            distances = np.minimum(distances, cdist(places, places[[farthest]])[:, 0])
        self.blocks = {block.digest: block for block in compress(ranked, kept)}

    def stretches(self) -> list[Grid]:
        """The blocks of one example that follow each other without a gap, joined."""
        joined: list[Grid] = []
        origin = None
        for block in sorted(self.blocks.values(), key=lambda b: (b.origin, b.grid.first_s[0])):
            table = Table(block.grid.steps, tuple(block.means), block.grid.values)
            part = replace(block.grid, values=table.columns(list(self.spellings)))
            if block.origin == origin and 0 <= (gap := part.steps[0] - joined[-1].steps[-1]) <= 1:
                joined[-1] += part[1 - gap :]
            else:
                joined.append(part)
            origin = block.origin
        return joined


def draw(examples: Sequence[Example[Readings]], single_rows: bool, job: Job) -> Sample:
    """From the healthy examples of one machine, on the step that most of their rows call for."""
    pool = _Pool()
    pool.read(examples, single_rows, job)
    step_s = max(sorted(pool.votes), key=lambda step: pool.votes[step], default=0)
    if step_s != pool.step_s:
        pool = _Pool(step_s)
        pool.read(examples, single_rows, job)
    return Sample(
        machine=examples[0].machine,
        channels=tuple(pool.spellings.values()),
        units=pool.units,
        examples=tuple(sorted(example.id for example in examples)[:MAX_NAMED]),
        step_s=step_s,
        grids=pool.stretches(),
        rows=pool.rows,
        digest=f"{pool.digest:x}",
    )


def _joined(tables: Iterator[Table]) -> Iterator[Table]:
    """However small the pieces come, in tables of at least TABLE_ROWS, but for the last."""
    waiting: list[Table] = []
    count = 0
    for table in tables:
        waiting.append(table)
        if (count := count + len(table)) >= TABLE_ROWS:
            yield merge(waiting)
            waiting, count = [], 0
    if count:
        yield merge(waiting)


def _blocks(table: Table, names: list[str], step_s: int, single_rows: bool) -> Iterator[Grid]:
    if single_rows:
        first, *rest = grid.single_rows([table], names)
    else:
        first, *rest = grid.averaged([table], names, step_s)
    whole = sum(rest, first)
    # Cut at long gaps too, so that empty rows never far outnumber the others.
    cuts = (np.diff(whole.steps // BLOCK_ROWS) > 0) | (np.diff(whole.steps) > LONG_GAP_ROWS)
    for start, end in pairwise([0, *(np.flatnonzero(cuts) + 1), len(whole)]):
        yield deepcopy(whole[start:end].even())  # a view would keep the whole table
