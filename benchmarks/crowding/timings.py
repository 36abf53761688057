"""What the study learns of one request. It needs no Django, so the study's process can read it."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple, Self


class Visit(NamedTuple):
    wall_s: float
    processor_s: float
    queries: int
    downloaded: int  # bytes, if it was read to its end


class Timing(NamedTuple):
    first_ms: int
    ms: int  # the median of the visits after the first
    processor_ms: int
    queries: int
    megabytes: float

    @classmethod
    def of(cls, visits: Sequence[Visit]) -> Self:
        wall_s, processor_s, queries, size = map(median, zip(*visits[1:] or visits, strict=True))
        times_ms = (round(1000 * s) for s in (visits[0].wall_s, wall_s, processor_s))
        return cls(*times_ms, round(queries), size / 1e6)  # type: ignore[call-arg]
