"""A stopped machine, its run-down and its start-up.

A stop is told by what falls to zero, so that a history with no stop in it is enough, and so that
no fault, however unlike running it is, can pass as one for being merely unusual.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from ml_core.sensors import rolling, statistics
from ml_core.sensors.grid import MIN_ROWS, rows_in

# Shares of a channel's lowest running level.
ZERO, COLLAPSED, BEGUN = 0.1, 0.3, 0.96
# In a history, before that level is known, of its highest level. A light load is not a stop.
HISTORY_ZERO, HISTORY_COLLAPSED = 0.03, 0.15
SAGGED = 2.5  # times the collapsed level
# What a channel that stays up counts against a stop. Temperatures stay up in any stop.
SLOW, QUICK, DRIVE = 0.4, 1.0, 2.0
LINGERING_UNITS = ("°C", "°F", "K", "degC", "degF", "C", "V", "kV")
DRIVE_UNITS = ("rpm", "RPM", "1/min", "A", "kW", "MW")
SLOW_HEADROOM = 1.05  # a run-down hides no overheating, but temperatures wander
MIN_OFF_ROWS = 10  # for a history to show what a stop looks like
MIN_RAMP = 0.01  # of its level, in one look back


class Phase(IntEnum):
    RUNNING = 0
    OFF = 1
    STARTING = 2
    STOPPING = 3


@dataclass(frozen=True)
class Stops:
    """Each array is (channel,), and levels are magnitudes."""

    low: np.ndarray  # in running; NaN for a channel that comes near zero then
    ceiling: np.ndarray  # above it a channel is in trouble, whatever the others do
    sway: np.ndarray  # the spread of its change over one look back, in steady running
    weight: np.ndarray
    context: np.ndarray
    signature: np.ndarray  # collapsed in the history's stops, if it has any
    step_s: int

    @classmethod
    def fit(
        cls, stretches: list[np.ndarray], units: list[str], context: np.ndarray, step_s: int
    ) -> Self:
        """From stretches whose short gaps are bridged."""
        sizes = [np.abs(values) for values in stretches]
        size = np.concatenate(sizes)
        bottom, top = statistics.quantiles(size, [0.005, 0.995])
        noise = statistics.noise(size)
        look = _look_rows(step_s)
        moves = np.concatenate([np.abs(each - rolling.earlier(each, look)) for each in sizes])
        quick = statistics.quantiles(moves, [0.998])[0] > 0.4 * (top - bottom)
        quick &= ~np.isin(units, LINGERING_UNITS)
        drive = (quick & context) | np.isin(units, DRIVE_UNITS)
        # A status bit is zero for many reasons.
        telling = (top > bottom) & (
            context | ((size != bottom) & (size != top) & (size >= 0)).any(0)
        )
        stops = cls(
            low=np.where(telling & (top > 4 * noise), top, np.nan),
            ceiling=top + 0.25 * (top - bottom) + 6 * noise,
            sway=noise,
            weight=np.select([drive, quick], [DRIVE, QUICK], SLOW),
            context=context,
            signature=np.zeros_like(context),
            step_s=step_s,
        )
        offs = [stops._collapsed(each, HISTORY_ZERO, HISTORY_COLLAPSED) for each in sizes]
        off = np.concatenate(offs)
        low = _running_level(size[_clear_of(offs, step_s)], noise, telling)
        signature = statistics.quantiles(size[off], [0.75])[0] < COLLAPSED * low / 2
        if not signature.any():  # what fell to zero there does so in running too
            low = _running_level(size, noise, telling)
        signature &= off.sum() >= MIN_OFF_ROWS
        swaying = np.concatenate([np.abs(stops._changes(each, stops.look_rows)) for each in sizes])
        sway = statistics.quantiles(swaying[~off], [0.68])[0]
        return replace(stops, low=low, signature=signature, sway=np.fmax(sway, noise / 2))

    @property
    def quick(self) -> np.ndarray:
        return self.weight > SLOW

    @property
    def look_rows(self) -> int:
        return _look_rows(self.step_s)

    @property
    def memory_rows(self) -> int:
        return 4 * self.look_rows + 2

    def off(self, values: np.ndarray) -> np.ndarray:
        """(row,), by each row alone."""
        return self._collapsed(np.abs(values), ZERO, COLLAPSED)

    def phases(self, values: np.ndarray) -> np.ndarray:
        """(row,) of Phase, from values whose short gaps are bridged."""
        phases = np.full(len(values), Phase.RUNNING)
        if not (np.abs(values) < self.low).any():
            return phases
        off = self.off(values)
        off &= rolling.earlier(off | np.isnan(values).all(axis=1), 1, True)  # one may be a glitch
        # A reading that hovers at the edge of its collapse does not start the machine.
        still = (np.abs(values) < ZERO * self.low).sum(axis=1) >= self._quorum
        off |= still & (rolling.since(off) <= self.look_rows // 3)
        falling, rising = self._ramps(np.abs(values))
        since_fall, since_rise = rolling.since(falling), rolling.since(rising | off)
        phases[since_fall <= self.look_rows // 3] = Phase.STOPPING
        phases[(since_rise <= self.look_rows) & (since_rise <= since_fall)] = Phase.STARTING
        phases[off] = Phase.OFF
        return phases

    def up(self, values: np.ndarray) -> np.ndarray:
        return np.abs(values) >= COLLAPSED * self.low

    def lingering(self, values: np.ndarray, off: np.ndarray) -> np.ndarray:
        """(row, channel): the machine is off, and this one has been slow to follow."""
        return (
            off[:, None] & ~self.signature & ~(self.quick & (np.abs(values) < COLLAPSED * self.low))
        )

    def _collapsed(self, size: np.ndarray, zero: float, collapsed: float) -> np.ndarray:
        at_zero, down, up = size < zero * self.low, size < collapsed * self.low, size >= 0
        up &= ~down & ~np.isnan(self.low)
        if self.signature.any():
            stopped = (down & self.signature).sum(axis=1) >= min(2, self.signature.sum())
            stopped &= ~(up & self.signature).any(axis=1)
        else:
            stopped = (down.sum(axis=1) >= self._quorum) & (down.sum(axis=1) > up @ self.weight)
            # A speed sensor can die, and the air can be at 0 °C: something else has to agree.
            others = self.quick & ~self.context & ~np.isnan(self.low)
            agreed = ((size < SAGGED * collapsed * self.low) & others).any(axis=1) | ~others.any()
            stopped |= (at_zero & self.context).any(axis=1) & agreed
        return stopped & at_zero.any(axis=1) & ~((size > self.ceiling) & self.quick).any(axis=1)

    @property
    def _quorum(self) -> int:
        return 1 if (self.quick & ~np.isnan(self.low)).sum() == 1 else 2

    def _smooth(self, size: np.ndarray) -> np.ndarray:
        return rolling.mean(np.minimum(size, 2 * self.ceiling), -(-self.look_rows // 10))

    def _changes(self, size: np.ndarray, rows: int) -> np.ndarray:
        smooth = self._smooth(size)
        return smooth - rolling.earlier(smooth, rows)

    def _ramps(self, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the machine as a whole is below its running level and falling, or rising."""
        smooth = np.where(np.isnan(self.low), np.nan, self._smooth(size))
        least = np.maximum(4 * self.sway, MIN_RAMP * smooth)
        votes = np.minimum(self.weight, QUICK)
        rows = np.flatnonzero((smooth < self.low - least / 2).any(axis=1))
        now, least = smooth[rows], least[rows]
        precise = self.quick & (least < 2 * MIN_RAMP * now)
        half = ~np.isnan(now) @ votes / 2
        falling, rising = np.zeros((2, len(size)), bool)
        # The short look sees a ramp that began within the long one, or that began the readings.
        for look in {-(-self.look_rows // 10), self.look_rows}:
            change = now - rolling.earlier(smooth, look)[rows]
            for ramp, gain in ((falling, -change), (rising, change)):
                leading = (gain > least) & (now < self.low - least / 2)
                # A precise channel shows a run-down first. Until it has gone far, noisy ones need
                # only lean the same way.
                begun = (leading & precise & (now > BEGUN * self.low)).any(axis=1, keepdims=True)
                along = gain > least * np.where(begun & (ramp is falling), 1 / 4, 1 / 2)
                agreed = (along.sum(axis=1) >= self._quorum) & (along @ votes > half)
                # In a start everything is low. A temperature that is low by itself is no start.
                needed = 1 if ramp is falling else self._quorum
                ramp[rows] |= (leading.sum(axis=1) >= needed) & agreed
        falling[rows] &= ~(now > self.ceiling * np.where(self.quick, 1, SLOW_HEADROOM)).any(axis=1)
        return falling, rising


def _running_level(size: np.ndarray, noise: np.ndarray, telling: np.ndarray) -> np.ndarray:
    low, middle = statistics.quantiles(size, [0.005, 0.5])
    return np.where(telling & (low > ZERO * middle / 2) & (low > noise), low, np.nan)


def _look_rows(step_s: int) -> int:
    return rows_in(30, step_s, 1, 30)


def _clear_of(offs: list[np.ndarray], step_s: int) -> np.ndarray:
    """The rows too far from any stop to be on its ramps, as far as the history can spare rows."""
    away = np.concatenate(
        [np.minimum(rolling.since(off), rolling.since(off[::-1])[::-1]) for off in offs]
    )
    ramp_rows = rows_in(180, step_s, 1, 180)
    while ramp_rows and (away > ramp_rows).sum() < max(MIN_ROWS / 2, (away > 0).sum() / 3):
        ramp_rows //= 2
    return away > ramp_rows
