"""What every method knows of a healthy machine, and how that turns readings into residuals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ml_core.sensors import excuses, rolling
from ml_core.sensors.conditions import Conditions
from ml_core.sensors.dropouts import Dropouts
from ml_core.sensors.expectation import Expected
from ml_core.sensors.grid import Grid, rows_in
from ml_core.sensors.loads import FILTER_ROWS
from ml_core.sensors.pace import Pace
from ml_core.sensors.stops import Phase, Stops


@dataclass(frozen=True)
class Windows:
    """Each is (window, row, channel), and NaN where there is nothing to judge."""

    values: np.ndarray  # in each channel's unit
    # Less the usual value in those conditions, over the healthy spread. The spread is widened for
    # channels that wander, so healthy residuals have a standard deviation of 1 or less.
    residuals: np.ndarray

    def __len__(self) -> int:
        return len(self.residuals)


class Assessed(NamedTuple):
    """An even grid, seen against the profile. Each is (row, channel), but where it says."""

    values: np.ndarray
    expected: Expected
    residuals: np.ndarray
    phases: np.ndarray  # (row,)
    load: np.ndarray  # (row, 1)
    outside: np.ndarray
    stuck_at: np.ndarray  # NaN unless it is stuck
    dead: np.ndarray
    frozen: np.ndarray  # (row,): nothing changes any more

    def windows(self, ends: np.ndarray, rows: int, channels: np.ndarray) -> Windows:
        first = max(ends.min(initial=len(self.values)) - rows, 0)
        needed = slice(first, ends.max(initial=0) + 1)
        residuals = self.residuals[needed].take(channels, axis=1)
        values = np.where(np.isnan(residuals), np.nan, self.values[needed].take(channels, axis=1))
        return Windows(*(rolling.windows(each, ends - first, rows) for each in (values, residuals)))


@dataclass(frozen=True)
class Profile:
    channels: tuple[str, ...]
    units: dict[str, str]
    judged: np.ndarray  # the numbers of the channels in Windows: no context, constant or counter
    examples: tuple[str, ...]  # the ids of some that it was learned from
    step_s: int
    window: int  # rows; with 1, each row is judged as if there were no other
    whole: bool  # someone chose the window, perhaps to hold a work cycle, so a part will not do
    bounds: np.ndarray  # (2, channel): the lowest and highest readings of healthy running
    resolution: np.ndarray  # (channel,): the smallest change that each reports
    dropouts: Dropouts
    stops: Stops
    conditions: Conditions

    @property
    def noise(self) -> np.ndarray:
        """(judged channel,): the part of a residual's spread of 1 that averages away.

        The rest, sqrt(1 - noise²), is wander, which the history may be too short to have shown.
        """
        return self.conditions.first.noise[self.judged]

    @property
    def warm_rows(self) -> int:
        return rows_in(3 * 3600, self.step_s, 3, 600)

    @property
    def fresh_rows(self) -> int:
        """After so many rows with no reading at all, there is no verdict."""
        return min(self.window, 10)

    @property
    def pace(self) -> Pace:
        beat = min(rows_in(120, self.step_s, 1, 5), self.window)
        # Each stage looks back at the results of the one before.
        memory = (
            self.dropouts.memory_rows
            + 3 * int(self.dropouts.hold_rows.max())
            + self.stops.memory_rows
            + max(self.conditions.memory_rows + excuses.MEMORY_ROWS, self.warm_rows)
            + 2 * max(self.window, FILTER_ROWS)
        )
        return Pace(self.step_s, beat * self.step_s, memory * self.step_s * (self.window > 1))

    def assess(self, grid: Grid) -> Assessed:
        values, alone = grid.values, self.window == 1
        if alone:
            stuck = dead = np.zeros(values.shape, bool)
            frozen, latest, trusted, bridged = stuck[:, 0], values, values, values
            phases = np.where(self.stops.collapse.off(values), Phase.OFF, Phase.RUNNING)
        else:
            sent = ~np.isnan(grid.last_s)
            still, suspect, stuck, dead = self.dropouts.find(values, sent, grid.held)
            latest = rolling.held(values, self.dropouts.memory_rows) if suspect.any() else values
            frozen = stuck.any(axis=1) & (still | dead | (self.resolution == 0)).all(axis=1)
            # A reading that no healthy running gave is evidence, even if it no longer changes.
            doubted = suspect & (latest >= self.bounds[0]) & (latest <= self.bounds[1])
            trusted = np.where(doubted, np.nan, values)
            bridged = rolling.held(values, self.dropouts.hold_rows)
            # In a stop, zeros do not change either.
            phases = self.stops.phases(
                np.where(doubted & self.stops.collapse.up(bridged), np.nan, bridged)
            )
            bridged = np.where(doubted, np.nan, bridged)
        running = (phases == Phase.RUNNING)[:, None]
        # A context sensor that is stuck tells nothing of the conditions, whatever it reads.
        unheard = stuck & np.isin(np.arange(len(self.channels)), self.conditions.context.channels)
        bridged = np.where(unheard, np.nan, bridged) if unheard.any() else bridged
        expected, outside, load = self.conditions.at(np.where(running, bridged, np.nan))
        residuals = expected.residuals(trusted)
        residuals[~running[:, 0]] = np.nan
        if not alone:
            residuals[excuses.glitches(residuals, self.dropouts.hold_rows, self.window)] = np.nan
            cooled = self.stops.collapse.lingering(bridged, phases == Phase.OFF)
            cooled = rolling.since(cooled) <= self.warm_rows if cooled.any() else cooled
            noise = self.conditions.first.noise
            residuals[excuses.warming(residuals, cooled, noise, ~self.stops.collapse.quick)] = (
                np.nan
            )
            outside &= rolling.earlier(outside | np.isnan(bridged), 1, True)  # one may be a glitch
        stuck_at = np.where(stuck & running, latest, np.nan)
        return Assessed(values, expected, residuals, phases, load, outside, stuck_at, dead, frozen)
