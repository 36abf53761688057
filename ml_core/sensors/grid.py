"""Uneven readings, averaged onto a machine's own even grid."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ml_core.examples import canonical
from ml_core.sensors.pace import Pace
from ml_core.tables.table import US, Table

MIN_ROWS = 200  # the fewest healthy grid rows that a baseline is learned from
PIECE_ROWS, PIECE_CELLS = 16384, 2**19
LARGEST = 1e100  # so that no sum or square of readings overflows
ROUND_STEPS_S = np.array([1, 2, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1800, 3600, 86400])


@dataclass(frozen=True)
class Grid:
    steps: np.ndarray  # (row,) int64, counted from 1970
    first_s: np.ndarray  # (row,) the time of the first reading in each step, or NaN if it has none
    last_s: np.ndarray
    values: np.ndarray  # (row, channel), NaN where nothing was measured
    timed: bool = True
    held: tuple[int, ...] = ()  # the numbers of the channels whose source reports only changes

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, rows: slice) -> "Grid":
        return self._with(lambda name: getattr(self, name)[rows])

    def __add__(self, later: "Grid") -> "Grid":
        return self._with(lambda name: np.concatenate([getattr(self, name), getattr(later, name)]))

    def _with(self, array: Callable[[str], np.ndarray]) -> "Grid":
        arrays = array("steps"), array("first_s"), array("last_s"), array("values")
        return Grid(*arrays, self.timed, self.held)

    def place(self, step: int) -> int:
        return int(np.searchsorted(self.steps, step))

    def even(self) -> "Grid":
        """With an empty row for each step that has no reading."""
        steps = np.arange(self.steps[0], self.steps[-1] + 1)
        if len(steps) == len(self):
            return self

        def spaced(array: np.ndarray) -> np.ndarray:
            full = np.full((len(steps), *array.shape[1:]), np.nan)
            full[self.steps - steps[0]] = array
            return full

        arrays = spaced(self.first_s), spaced(self.last_s), spaced(self.values)
        return Grid(steps, *arrays, self.timed, self.held)


def step_of(table: Table) -> int:
    """The step in seconds that the fastest channel calls for. Rows must be in time order."""
    if not table.timed or len(table) < 2:
        return 1
    times_s = (table.times_us - table.times_us[0]) / US
    measured = ~np.isnan(table.values.T)
    counts = measured.sum(axis=1)
    busy = measured[counts >= max(2, counts.max(initial=0) / 10)]
    # A low quantile sees past blank cells. Rows alone mislead where each tag has its own times.
    fastest_s = min((np.quantile(np.diff(times_s[rows]), 0.2) for rows in busy), default=0)
    step_s = max(fastest_s, np.median(np.diff(times_s)), 1)
    nearest = ROUND_STEPS_S[np.abs(np.log(ROUND_STEPS_S / step_s)).argmin()]
    return int(nearest if abs(nearest - step_s) <= 0.2 * nearest else round(step_s))


def rows_in(seconds: float, step_s: int, least: int, most: int) -> int:
    """A length of time as a number of rows that makes sense on any grid."""
    return min(max(round(seconds / step_s), least), most)


def averaged(tables: Iterable[Table], channels: Sequence[str], step_s: int) -> Iterator[Grid]:
    """The steps that hold a row, each with the mean of every channel's readings in it."""
    times_us, values = np.empty(0, np.int64), np.empty((0, len(channels)))
    for table in tables:
        if not table.timed:  # its rows are taken to be a step apart
            yield from single_rows([table], channels)
            continue
        times_us = np.concatenate([times_us, table.times_us])
        values = np.concatenate([values, table.columns(channels).clip(-LARGEST, LARGEST)])
        steps = times_us // (step_s * US)
        held = tuple(place for place, name in enumerate(channels) if canonical(name) in table.held)
        if len(steps) and (whole := np.searchsorted(steps, steps[-1])):  # the last may go on
            yield replace(_means(times_us[:whole], values[:whole], step_s), held=held)
            times_us, values = times_us[whole:], values[whole:]
    if len(times_us):
        yield replace(_means(times_us, values, step_s), held=held)


def _means(times_us: np.ndarray, values: np.ndarray, step_s: int) -> Grid:
    steps, times_s = times_us // (step_s * US), times_us / US
    firsts = np.flatnonzero(np.diff(steps, prepend=steps[0] - 1))
    if len(firsts) < len(steps):
        measured = ~np.isnan(values)
        counts = np.add.reduceat(measured, firsts, dtype=float)
        sums = np.add.reduceat(np.where(measured, values, 0), firsts)
        values = sums / np.where(counts, counts, np.nan)
    return Grid(steps[firsts], times_s[firsts], times_s[np.append(firsts[1:], 0) - 1], values)


def single_rows(tables: Iterable[Table], channels: Sequence[str]) -> Iterator[Grid]:
    """Every row as it came, for verdicts on one row alone."""
    for table in tables:
        times_s, values = table.times_us / US, table.columns(channels).clip(-LARGEST, LARGEST)
        steps = np.arange(len(table)) if table.timed else table.times_us // US
        whole = Grid(steps, times_s, times_s, values, table.timed)
        rows = _piece_rows(whole)
        yield from (whole[row : row + rows] for row in range(0, len(whole), rows))


def _piece_rows(grid: Grid) -> int:
    return min(PIECE_ROWS, PIECE_CELLS // max(grid.values.shape[1], 1))


def pieces(grids: Iterable[Grid], pace: Pace) -> Iterator[tuple[Grid, np.ndarray]]:
    """Even grids of bounded size, each with the last row of every beat that it answers for.

    A piece begins with the rows that its first beat remembers.
    """
    beat, memory = pace.beat_s // pace.step_s, pace.memory_s // pace.step_s
    source = iter(grids)
    held, done, more = next(source, None), 0, True
    while held is not None and done < len(held):
        start = held.steps[done] // beat * beat
        end = start + max(_piece_rows(held), memory) // beat * beat
        while more and held.steps[-1] < end:
            later = next(source, None)
            held, more = (held, False) if later is None else (held + later, True)
        first, last = held.place(start - memory), held.place(end)
        due = held.steps[done:last]
        ends = due[np.append(np.diff(due // beat) > 0, True)]
        yield held[first:last].even(), ends - held.steps[first]
        held, done = held[first:], last - first
