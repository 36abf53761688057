"""What every method knows of a healthy machine, and how that turns readings into residuals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from ml_core.sensors import rolling
from ml_core.sensors.conditions import Conditions
from ml_core.sensors.dropouts import Dropouts
from ml_core.sensors.grid import Grid, rows_in
from ml_core.sensors.loads import FILTER_ROWS
from ml_core.sensors.pace import Pace
from ml_core.sensors.stops import Phase, Stops

MAX_RESIDUAL = 1e4
GLITCH = 3.0  # spreads
RECOVERY_ROWS = 120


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
    usual: np.ndarray
    spread: np.ndarray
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
            + 2 * int(self.dropouts.hold_rows.max())
            + self.stops.memory_rows
            + max(self.conditions.memory_rows + 2 * RECOVERY_ROWS, self.warm_rows + RECOVERY_ROWS)
            + 2 * max(self.window, FILTER_ROWS)
        )
        return Pace(self.step_s, beat * self.step_s, memory * self.step_s * (self.window > 1))

    def assess(self, grid: Grid) -> Assessed:
        values, alone = grid.values, self.window == 1
        if alone:
            stuck = dead = np.zeros(values.shape, bool)
            frozen, latest, trusted, bridged = stuck[:, 0], values, values, values
            phases = np.where(self.stops.off(values), Phase.OFF, Phase.RUNNING)
        else:
            still, stuck, dead = self.dropouts.find(values, ~np.isnan(grid.last_s))
            latest = rolling.held(values, self.dropouts.memory_rows) if stuck.any() else values
            frozen = stuck.any(axis=1) & (still | dead | (self.resolution == 0)).all(axis=1)
            # A reading that no healthy running gave is evidence, even if it no longer changes.
            doubted = stuck & (latest >= self.bounds[0]) & (latest <= self.bounds[1])
            trusted = np.where(doubted, np.nan, values)
            bridged = np.where(doubted, np.nan, rolling.held(values, self.dropouts.hold_rows))
            phases = self.stops.phases(bridged)
        running = (phases == Phase.RUNNING)[:, None]
        (usual, spread), outside, load = self.conditions.at(np.where(running, bridged, np.nan))
        residuals = ((trusted - usual) / spread).clip(-MAX_RESIDUAL, MAX_RESIDUAL)
        residuals[~running[:, 0] | outside.any(axis=1)] = np.nan
        if not alone:
            residuals[self._cold(residuals, phases, bridged) | self._glitches(residuals)] = np.nan
            outside &= rolling.earlier(outside | np.isnan(bridged), 1, True)  # one may be a glitch
        stuck_at = np.where(stuck & running, latest, np.nan)
        return Assessed(
            values, usual, spread, residuals, phases, load, outside, stuck_at, dead, frozen
        )

    def _cold(self, residuals: np.ndarray, phases: np.ndarray, bridged: np.ndarray) -> np.ndarray:
        """What cooled in a stop is not too low while it warms up. It can still be too high."""
        cold = np.zeros(residuals.shape, bool)
        if not (residuals < -2).any():
            return cold
        if (off := phases == Phase.OFF).any():
            lingered = off[:, None] & ~(np.abs(bridged) < 0.3 * self.stops.low)
            lingered &= ~self.stops.signature
            cold = (rolling.since(lingered) <= self.warm_rows) & (residuals < -2)
        slow = ~self.stops.quick
        level = rolling.mean(residuals[:, slow], RECOVERY_ROWS // 4)
        gain = level - rolling.earlier(level, RECOVERY_ROWS)
        warming = gain > np.maximum(self.conditions.first.noise[slow], -0.03 * level)
        cold[:, slow] |= warming & (residuals[:, slow] < -2)
        return cold

    def _glitches(self, residuals: np.ndarray) -> np.ndarray:
        """A reading far beyond those before it counts only once another bears it out."""
        size = np.abs(residuals)
        far = (size > GLITCH).any(axis=0)
        before = rolling.earlier(rolling.held(size[:, far], self.dropouts.hold_rows[far]))
        before = np.nan_to_num(before, nan=-1)
        most = maximum_filter1d(
            before, self.window, axis=0, mode="constant", cval=-1, origin=(self.window - 1) // 2
        )
        glitches = np.zeros(size.shape, bool)
        glitches[:, far] = (most >= 0) & (size[:, far] > np.maximum(1.5 * most, GLITCH))
        return glitches
