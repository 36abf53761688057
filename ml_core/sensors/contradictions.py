"""Rows that are given both as healthy and as a fault. Neither label can be believed."""

import hashlib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from pandas.util import hash_array
from scipy.ndimage import binary_opening

from ml_core.examples import Example, Span, canonical
from ml_core.tables.table import Readings, Table

MIN_RUN = 5  # rows; fewer can be the same by chance, in files with no times
ALWAYS = -np.inf, np.inf

Examples = Sequence[Example[Readings]]


@dataclass(frozen=True)
class _Without:
    source: Readings
    marks: np.ndarray  # sorted, of the rows to leave out
    met: list[np.ndarray] = field(default_factory=list)  # those that a reading came across

    def tables(self, span: Span | None = None) -> Iterator[Table]:
        for table in self.source.tables(span):
            marks = _marks(table)
            nearest = self.marks[np.searchsorted(self.marks, marks) % len(self.marks)]
            same = binary_opening(nearest == marks, np.ones(MIN_RUN))
            self.met.append(marks[same])
            if not same.all():
                yield table.take(~same)


@dataclass(frozen=True)
class Sides:
    """One machine's examples. Contradictions come to light as `healthy` is read."""

    healthy: list[Example[Readings]]
    claims: dict[str, Example[Readings]]  # the labelled ones, by a hash of their labels and rows

    @classmethod
    def of(cls, healthy: Examples, labelled: Examples) -> Self:
        starts, ends = np.array([example.span or ALWAYS for example in healthy]).T
        claims, marks = {}, []
        for example in labelled:
            first, last = example.span or ALWAYS
            overlaps = ((starts <= last) & (ends >= first)).any()
            digest = hashlib.sha256(repr(example.labels).encode())
            for found in map(_marks, example.source.tables(example.span)):
                digest.update(found.tobytes())
                marks += [found] if overlaps else []
            claims[digest.hexdigest()] = example
        return cls(_without(healthy, _distinct(marks)), dict(sorted(claims.items())))

    def contradicted(self) -> np.ndarray:
        sources = (example.source for example in self.healthy)
        return _distinct(
            [met for each in sources if isinstance(each, _Without) for met in each.met]
        )

    def labelled(self) -> list[Example[Readings]]:
        """Each once, and in an order that owes nothing to their names."""
        return _without(list(self.claims.values()), self.contradicted())


def _without(examples: Examples, marks: np.ndarray) -> list[Example[Readings]]:
    return [replace(e, source=_Without(e.source, marks)) if len(marks) else e for e in examples]


def _distinct(marks: list[np.ndarray]) -> np.ndarray:
    return np.unique(np.concatenate([np.empty(0, np.uint64), *marks]))


def _marks(table: Table) -> np.ndarray:
    """A hash of each row's time and readings, whatever the order of the channels."""
    marks = hash_array(table.times_us)
    for name, values in zip(table.channels, table.values.T, strict=True):
        odd = np.uint64(2 * zlib.crc32(canonical(name).encode()) + 1)
        marks += hash_array(values) * odd * ~np.isnan(values)
    return marks
