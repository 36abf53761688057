"""Joining and cutting stretches of time. A span includes both its ends."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ml_core.examples import Span

EDGE_S = 1e-3  # keeps the first and last row of a hole out of what is left beside it


def joined(spans: Iterable[Span], gap_s: float = 0.0) -> list[Span]:
    """In order, with those that overlap, or lie within a gap of each other, made one."""
    runs: list[Span] = []
    for start_s, end_s in sorted(spans):
        if runs and start_s <= runs[-1][1] + gap_s:
            runs[-1] = runs[-1][0], max(runs[-1][1], end_s)
        else:
            runs.append((start_s, end_s))
    return runs


def without(span: Span, holes: Iterable[Span]) -> Iterator[Span]:
    start_s, end_s = span
    for first_s, last_s in sorted(holes):
        if first_s > end_s:
            break
        if start_s <= first_s - EDGE_S:
            yield start_s, first_s - EDGE_S
        start_s = max(start_s, last_s + EDGE_S)
    if start_s <= end_s:
        yield start_s, end_s


def within(spans: Sequence[Span], times_s: np.ndarray) -> np.ndarray:
    """Which of the times lie in any of some spans, which are in order and do not overlap."""
    starts_s, ends_s = np.reshape(spans, (-1, 2)).T
    return np.searchsorted(starts_s, times_s, "right") > np.searchsorted(ends_s, times_s, "left")
