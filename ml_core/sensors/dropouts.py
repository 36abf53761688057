"""Sensors that are stuck or dead, judged by how each behaved in healthy running."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ml_core.sensors import rolling
from ml_core.sensors.rolling import NEVER

MIN_REPEATS = 12  # equal readings, before even a restless channel is stuck
SUSPECT_REPEATS = 4
HELD_REPEATS = 240  # of every channel at once, before held values are doubted
MIN_SILENT_ROWS = 20
MARGIN = 5  # times the longest run or silence of healthy running
MIN_ROWS, MAX_ROWS = 300, 1800  # looked back; what would take longer to show is not looked for
MAX_HOLD_ROWS = 300
ROUNDING = 1e-12  # means of equal readings differ by so little


class Silence(NamedTuple):
    """Each is (row, channel)."""

    still: np.ndarray  # unchanged for a while, which is usual for some channels
    suspect: np.ndarray  # stuck, or has stood still as it never did when healthy
    stuck: np.ndarray
    dead: np.ndarray


@dataclass(frozen=True)
class Dropouts:
    """Each array is (channel,)."""

    stuck_after: np.ndarray  # equal readings
    dead_after: np.ndarray  # rows without it, in which the machine sent something
    hold_rows: np.ndarray  # how old its latest reading may be in the usual course of things
    memory_rows: int

    @classmethod
    def fit(cls, stretches: list[np.ndarray], running: list[np.ndarray]) -> Self:
        longest = np.zeros((3, stretches[0].shape[1]), int)
        for values, runs in zip(stretches, running, strict=True):
            measured = ~np.isnan(values)
            sent = measured.any(axis=1) & runs
            found = (
                _repeats(np.where(runs[:, None], values, np.nan), len(values)),
                _count_since(measured, (sent[:, None] & ~measured), len(values)),
                rolling.since(measured | ~sent[:, None]),
            )
            longest = np.maximum(longest, [each.max(axis=0) for each in found])
        repeats, silence, gap = longest
        spacing = 1 / np.maximum(np.concatenate([~np.isnan(s) for s in stretches]).mean(0), 1e-6)
        stuck_after = np.maximum(MARGIN * repeats, MIN_REPEATS)
        dead_after = np.maximum(MARGIN * silence, MIN_SILENT_ROWS)
        # Three times the rows that it should take, so that gaps do not hide it.
        needs = 3 * np.array([stuck_after * spacing, dead_after * spacing.min()])
        possible = needs <= 2 * MAX_ROWS
        return cls(
            stuck_after=np.where(possible[0], stuck_after, NEVER),
            dead_after=np.where(possible[1], dead_after, NEVER),
            hold_rows=np.clip(2 * gap, 10, MAX_HOLD_ROWS),
            memory_rows=int(min(needs.max(where=possible, initial=MIN_ROWS), MAX_ROWS)),
        )

    def of(self, watched: np.ndarray) -> Self:
        """Only for some channels."""
        never = np.where(watched, 0, NEVER)
        return replace(
            self, stuck_after=self.stuck_after + never, dead_after=self.dead_after + never
        )

    def find(self, values: np.ndarray, sent: np.ndarray, held: tuple[int, ...] = ()) -> Silence:
        """`sent` is (row,): whether a row came, even an empty one.

        A `held` channel repeats itself whenever it stays within its source's deadband. That says
        nothing of its sensor, unless the whole machine has stood still for long.
        """
        measured = ~np.isnan(values)
        dead = np.zeros_like(measured)
        if not measured[sent].all():
            missed = _count_since(measured, sent[:, None] & ~measured, self.memory_rows)
            dead = missed >= self.dead_after
        repeats = _repeats(values, self.memory_rows)
        if held:
            moving = ((repeats > 0) & (repeats < HELD_REPEATS) & ~dead).any(axis=1)
            repeats[np.ix_(moving, held)] = 0
        stuck = (repeats >= self.stuck_after) & ~dead
        suspect = stuck | ((repeats >= SUSPECT_REPEATS) & (self.stuck_after == MIN_REPEATS))
        return Silence(repeats >= MIN_REPEATS, suspect, stuck, dead)


def _repeats(values: np.ndarray, rows: int) -> np.ndarray:
    """How many of the latest readings are equal, within so many rows."""
    changed = np.abs(rolling.changes(values, NEVER)) > ROUNDING * np.abs(values)
    return _count_since(changed, ~np.isnan(values), rows)


def _count_since(event: np.ndarray, counted: np.ndarray, rows: int) -> np.ndarray:
    """How many rows counted from the latest event on, within so many rows."""
    counts = np.cumsum(counted, axis=0, dtype=np.int32)
    before = np.maximum.accumulate((counts - counted) * event, axis=0)
    return counts - np.maximum(before, rolling.earlier(counts, rows, 0))
