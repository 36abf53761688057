"""Stored readings, read back: row by row, or in outline for a plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

import numpy as np
from django.db.models import BinaryField, Case, F, Max, Min, Q, QuerySet, When

from ml_core.examples import Span, canonical
from ml_core.tables.table import US, Table, merge
from plant import blocks
from plant.models import Block, Channel, Import

PIECE_ROWS = 65_536
PIECE_CELLS = 3_000_000
MOST_ROWS_PLOTTED = 150_000  # beyond these, a file's outline serves
LOOSE_ROWS = Case(When(file="", then=F("content")), output_field=BinaryField())


@dataclass(frozen=True)
class Envelope:
    """The lowest and highest value of each stretch that has any, so that no spike is lost."""

    times_s: np.ndarray  # (stretch,)
    lows: np.ndarray  # (stretch, channel)
    highs: np.ndarray


@dataclass(frozen=True)
class Stored:
    """The Readings of a machine, or of one import alone.

    Where two give a value for the same channel and time, the one received later stands.
    """

    machine_id: int | None
    origin_id: int | None = None
    fed_only: bool = False
    until_s: float = math.inf
    imported_by: datetime | None = None  # leaves out what was imported later

    @classmethod
    def of(cls, origin: Import) -> "Stored":
        return cls(origin.machine_id, origin.id)

    def __str__(self) -> str:
        return "readings"

    def span(self) -> Span | None:
        ends = self._blocks().aggregate(first=Min("start_s"), last=Max("end_s"))
        return None if ends["first"] is None else (ends["first"], ends["last"])

    def spacing_s(self) -> float:
        """About how far apart its newest rows are."""
        newest = self._blocks().order_by("-end_s").values_list("start_s", "end_s", "rows")[:10]
        starts, ends, rows = np.array(newest).reshape(-1, 3).T
        within = (ends - starts)[rows > 1] / (rows[rows > 1] - 1)
        spacings = within if len(within) else -np.diff(ends)
        return float(np.median(spacings)) if len(spacings) else 1.0

    def origins(self, span: Span) -> list[int]:
        """The imports that have rows in a span."""
        imported = self._blocks(span).exclude(origin=None).order_by("origin").distinct()
        return list(imported.values_list("origin", flat=True))

    def tables(self, span: Span | None = None) -> Iterator[Table]:
        first_s, last_s = span or (-math.inf, math.inf)
        last_s = min(last_s, self.until_s)
        # In one query, so that a compaction cannot take rows away between the pieces.
        fields = ("start_s", "end_s", "rows", "channels", "file")
        rows = self._blocks((first_s, last_s)).values_list(*fields, LOOSE_ROWS)
        found = [Block(**dict(zip((*fields, "content"), row, strict=True))) for row in rows]
        units, held = self._channels()
        for piece in _pieces(found, first_s, last_s):
            parts = [blocks.read(b, piece) for b in found if _overlap(b, piece) is not None]
            if len(table := merge(parts)):
                named = {name: units.get(canonical(name), "") for name in table.channels}
                yield replace(table, units={name: u for name, u in named.items() if u}, held=held)

    def table(self, span: Span) -> Table:
        return merge(self.tables(span))

    def envelope(self, span: Span, channels: Sequence[str], stretches: int) -> Envelope:
        found, keys = list(self._blocks(span)), {canonical(name) for name in channels}
        rough = sum(b.rows * (_overlap(b, span) or 0) for b in found) > MOST_ROWS_PLOTTED
        parts = [blocks.unpacked(b, keys) if rough else blocks.read(b, span, keys) for b in found]
        if not rough:
            parts = [merge(parts)]
        times_s = np.concatenate([part.times_us for part in parts]) / US
        values = np.concatenate([part.columns(channels) for part in parts])
        order = np.argsort(times_s, kind="stable")
        order = order[(times_s[order] >= span[0]) & (times_s[order] <= span[1])]
        times_s, values = times_s[order], values[order]
        if not len(order):
            return Envelope(times_s, values, values)
        stretch = (times_s - span[0]) * stretches // max(span[1] - span[0], 1)
        firsts = np.flatnonzero(np.diff(stretch, prepend=-1))
        lows, highs = (pick.reduceat(values, firsts) for pick in (np.fmin, np.fmax))
        return Envelope(times_s[firsts], lows, highs)

    def _blocks(self, span: Span = (-math.inf, math.inf)) -> QuerySet[Block]:
        of = {"origin": self.origin_id} if self.origin_id else {"machine": self.machine_id}
        found = Block.objects.filter(**of, end_s__gte=span[0], start_s__lte=span[1])
        if self.imported_by:
            found = found.filter(Q(origin=None) | Q(received_at__lte=self.imported_by))
        return found.filter(origin=None) if self.fed_only else found

    def _channels(self) -> tuple[dict[str, str], frozenset[str]]:
        """Their units, and those that are held."""
        if self.machine_id is None:
            units = Import.objects.get(id=self.origin_id or 0).units
            return {canonical(name): unit for name, unit in units}, frozenset()
        found = Channel.objects.filter(machine=self.machine_id).values_list("key", "unit", "held")
        units = {key: unit for key, unit, _held in found}
        return units, frozenset(key for key, _unit, held in found if held)


def _overlap(block: Block, span: Span) -> float | None:
    """The share of a block's time that lies within a span; None if they do not meet."""
    shared_s = min(block.end_s, span[1]) - max(block.start_s, span[0])
    return None if shared_s < 0 else (shared_s + 1) / (block.end_s - block.start_s + 1)


def _pieces(found: Sequence[Block], first_s: float, last_s: float) -> Iterator[Span]:
    """Spans that follow each other and hold about a piece's rows each, however blocks overlap."""
    if not found:
        return
    first_s = max(first_s, min(block.start_s for block in found))
    last_s = min(last_s, max(block.end_s for block in found))
    widest = max(len(block.channels) for block in found)
    most_rows = min(PIECE_ROWS, PIECE_CELLS // max(widest, 1))
    if sum(block.rows for block in found) < most_rows:
        yield first_s, last_s
        return
    # Marks spread evenly through each block, each standing for some of its rows.
    counts = [math.ceil(block.rows / blocks.OUTLINE_ROWS) for block in found]
    pairs = list(zip(found, counts, strict=True))
    marks_s = np.concatenate([np.linspace(b.start_s, b.end_s, n, False) for b, n in pairs])
    rows = np.repeat([block.rows / count for block, count in pairs], counts)
    order = np.argsort(marks_s)
    order = order[(marks_s[order] > first_s) & (marks_s[order] < last_s)]
    full = np.diff(np.cumsum(rows[order]) // most_rows, prepend=0) > 0
    cuts_us = {round(s * US) for s in (first_s, *marks_s[order][full])}
    for start_us, next_us in pairwise([*sorted(cuts_us), round(last_s * US) + 1]):
        yield start_us / US, (next_us - 1) / US
