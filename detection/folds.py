"""Normal verdicts, stored compactly: ten minutes of alike ones are folded into the last one's row.

They differ only in their ids, times and scores, and all of those are kept exactly. So a query of
rows sees a fair sample of normal running, and whatever needs every verdict comes here.
"""

import copy
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Self

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet, Sum

from detection.models import HOLDS_OTHERS, Prediction
from ml_core.examples import Span
from ml_core.results import Kind
from ml_core.tables.table import US
from plant import machines
from plant.models import Machine

PERIOD = timedelta(minutes=10)  # counted from 1970. A fold lies within one
MOST_SEARCHED = 3000  # folds on each side of an id: an hour of 500 machines
EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)


class Fold(NamedTuple):
    """Each is (verdict,), oldest first."""

    ids: np.ndarray
    starts_us: np.ndarray
    ends_us: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, verdicts: Sequence[Prediction]) -> Self:
        ids, starts, ends = np.array([(p.id, _us(p.start), _us(p.end)) for p in verdicts]).T
        return cls(ids, starts, ends, np.array([p.score for p in verdicts], "<f8"))

    @classmethod
    def unpacked(cls, packed: bytes | memoryview) -> Self:
        numbers = np.frombuffer(zlib.decompress(packed), "<i8").reshape(4, -1)
        ids, starts_us, ends_us = numbers[:3].cumsum(axis=1)
        return cls(ids, starts_us, ends_us, numbers[3].view("<f8"))

    def packed(self) -> bytes:
        steps = np.diff([self.ids, self.starts_us, self.ends_us], prepend=0).astype("<i8")
        return zlib.compress(steps.tobytes() + self.scores.tobytes())

    def verdict(self, holder: Prediction, place: int) -> Prediction:
        """As its own row was, but that a clip's record has gone."""
        one, ends_us = copy.copy(holder), (int(self.starts_us[place]), int(self.ends_us[place]))
        one.id, one.score = int(self.ids[place]), float(self.scores[place])
        one.start, one.end = (EPOCH + at_us * MICROSECOND for at_us in ends_us)
        zero_us = 0 if one.kind == Kind.SENSORS else ends_us[0]
        one.start_s, one.end_s = ((at_us - zero_us) / US for at_us in ends_us)
        one.capture = one.folded = one.packed = None
        return one


class Scores(NamedTuple):
    state: str
    threshold: float
    ends_s: np.ndarray
    values: np.ndarray


def period_of(moment: datetime) -> datetime:
    """When its period began."""
    return moment - (moment - EPOCH) % PERIOD


def holders(rows: QuerySet[Prediction], span: Span) -> QuerySet[Prediction]:
    """Those that may hold verdicts that end within a span."""
    start, end = (datetime.fromtimestamp(at_s, UTC) for at_s in span)
    return rows.filter(HOLDS_OTHERS, end__gte=start, end__lt=period_of(end) + PERIOD)


def scores(rows: QuerySet[Prediction], span: Span) -> Iterator[Scores]:
    """What each of some rows holds within a span."""
    found = holders(rows, span).order_by().values_list("state", "threshold", "packed")
    for state, threshold, packed in found.iterator():
        fold = Fold.unpacked(packed or b"")
        ends_s = fold.ends_us / US
        if (within := (ends_s >= span[0]) & (ends_s <= span[1])).any():
            yield Scores(state, threshold or 1, ends_s[within], fold.scores[within])


def find(id: int) -> Prediction | None:
    """A folded verdict. Its holder was stored minutes after it, or before it if it came late."""
    rows = Prediction.objects.filter(HOLDS_OTHERS).values_list("id", "packed")
    for near in (rows.filter(id__gt=id).order_by("id"), rows.filter(id__lt=id).order_by("-id")):
        for holder_id, packed in near[:MOST_SEARCHED].iterator(100):
            fold = Fold.unpacked(packed or b"")
            for place in np.flatnonzero(fold.ids == id).tolist():
                holder = Prediction.objects.filter(id=holder_id).first()
                return holder and fold.verdict(holder, place)
    return None


def reopen(machine: Machine, span: Span) -> None:
    """Give the verdicts on some readings their own rows again. The caller holds the lock."""
    if found := list(holders(machine.predictions.filter(kind=Kind.SENSORS), span)):
        folds = [(holder, Fold.unpacked(holder.packed or b"")) for holder in found]
        Prediction.objects.filter(id__in=[p.id for p in found]).update(folded=None, packed=None)
        Prediction.objects.bulk_create(
            fold.verdict(holder, place) for holder, fold in folds for place in range(len(fold.ids))
        )


def keep_apart(machine: Machine, span: Span) -> None:
    """The same for good, so that they can be shown one by one."""
    reopen(machine, span)
    machine.predictions.filter(kind=Kind.SENSORS, end_s__range=span).update(folded=0)


def ensure_rows(machine: Machine, span: Span) -> None:
    """See that a span of readings with verdicts has rows of them. A long one always has."""
    folded = holders(machine.predictions.filter(kind=Kind.SENSORS), span)
    if span[1] - span[0] < 2 * PERIOD.total_seconds() and folded.exists():
        with transaction.atomic():
            keep_apart(machines.lock(machine.id), span)


class Unfolded:
    """Some rows and all that they hold, newest first, to be counted and sliced."""

    def __init__(self, rows: QuerySet[Prediction]) -> None:
        self.rows = rows.order_by("-end", "-id")

    def count_folded(self) -> int:
        return self.rows.filter(HOLDS_OTHERS).aggregate(n=Sum("folded", default=0))["n"]

    def __getitem__(self, wanted: slice) -> list[Prediction]:
        start, stop = wanted.start or 0, wanted.stop
        heads = list(self.rows.values_list("end", "folded")[:stop])
        if not any(folded for _end, folded in heads):
            return list(self.rows[wanted])
        # Machines' folds overlap in time. Those that may hold any of the slice are put in order.
        totals = np.cumsum([1 + (folded or 0) for _end, folded in heads])
        if start >= totals[-1]:
            return []
        first, last = totals.searchsorted([start + 1, stop])
        newest = heads[first][0]
        reaches = [period_of(end) if folded else end for end, folded in heads[: last + 1]]
        passed = sum(1 + (heads[n][1] or 0) for n, reach in enumerate(reaches) if reach > newest)
        near = Q(end__lte=newest) | HOLDS_OTHERS
        rows = self.rows.filter(near, end__gte=min(reaches), end__lt=period_of(newest) + PERIOD)
        return self._take(rows, slice(start - passed, stop - passed))

    def _take(self, rows: QuerySet[Prediction], wanted: slice) -> list[Prediction]:
        found = list(rows.values_list("id", "end", "packed"))
        folds = {id: Fold.unpacked(packed) for id, _end, packed in found if packed}
        parts = [np.array([(_us(end), id, id, -1) for id, end, _packed in found]).reshape(-1, 4)]
        for id, fold in folds.items():
            places = np.arange(len(fold.ids))
            parts.append(np.c_[fold.ends_us, fold.ids, np.full_like(places, id), places])
        ends_us, ids, row_ids, places = np.vstack(parts).T
        chosen = np.lexsort((-ids, -ends_us))[wanted]
        own = self.rows.in_bulk(set(row_ids[chosen].tolist()))
        return [
            own[id] if place < 0 else folds[id].verdict(own[id], place)
            for id, place in zip(row_ids[chosen].tolist(), places[chosen].tolist(), strict=True)
            if id in own  # or it was folded just now
        ]


def _us(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND
