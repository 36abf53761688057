"""A stopped machine, and the phases around a stop.

A stop is told by what falls to zero, so that a history with no stop in it is enough, and so that
no fault, however unlike running it is, can pass as one for being merely unusual.
"""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from ml_core.sensors import rolling, statistics
from ml_core.sensors.grid import MIN_ROWS, rows_in
from ml_core.sensors.ramps import JAGGED_ROWS, Ramps

ZERO, COLLAPSED, SAGGED = 0.1, 0.3, 0.75  # shares of a channel's lowest running level
# Until that level is known, this share of the highest stands in. A light load is then not a stop.
STAND_IN = 0.35
# What a channel that stays up counts against a stop. Temperatures stay up in any stop.
SLOW, QUICK, DRIVE = 0.4, 1.0, 2.0
LINGERING_UNITS = ("°C", "°F", "K", "degC", "degF", "C", "V", "kV")
DRIVE_UNITS = ("rpm", "RPM", "1/min", "A", "kW", "MW")
SLOW_HEADROOM = 1.05  # above its ceiling, as a temperature wanders
MIN_OFF_ROWS = 10  # for a history to show what a stop looks like


class Phase(IntEnum):
    RUNNING = 0
    OFF = 1
    STARTING = 2
    STOPPING = 3


@dataclass(frozen=True)
class Collapse:
    """Each array is (channel,), and levels are magnitudes."""

    low: np.ndarray  # in running; NaN for a channel that comes near zero then
    ceiling: np.ndarray  # above it a quick channel is in trouble, whatever the others do
    weight: np.ndarray
    context: np.ndarray
    signature: np.ndarray  # collapsed in the history's stops, if it has any

    @property
    def quick(self) -> np.ndarray:
        return self.weight > SLOW

    @property
    def quorum(self) -> int:
        return 1 if (self.quick & ~np.isnan(self.low)).sum() == 1 else 2

    def up(self, values: np.ndarray) -> np.ndarray:
        return np.abs(values) >= COLLAPSED * self.low

    def down(self, values: np.ndarray, share: float = COLLAPSED) -> np.ndarray:
        return np.abs(values) < share * self.low

    def off(self, values: np.ndarray) -> np.ndarray:
        """(row,), by each row alone."""
        up, down, at_zero = self.up(values), self.down(values), self.down(values, ZERO)
        if self.signature.any():
            stopped = (down & self.signature).sum(axis=1) >= min(2, self.signature.sum())
            stopped &= ~(up & self.signature).any(axis=1)
        else:
            stopped = (down.sum(axis=1) >= self.quorum) & (down.sum(axis=1) > up @ self.weight)
            # A speed sensor can die, and the air can be at 0 °C: something else has to agree.
            others = self.quick & ~self.context & ~np.isnan(self.low)
            agreed = (self.down(values, SAGGED) & others).any(axis=1) | ~others.any()
            stopped |= (at_zero & self.context).any(axis=1) & agreed
        troubled = (np.abs(values) > self.ceiling) & self.quick
        return stopped & at_zero.any(axis=1) & ~troubled.any(axis=1)

    def lingering(self, values: np.ndarray, off: np.ndarray) -> np.ndarray:
        """(row, channel): the machine is off, and this one is slow to follow."""
        return off[:, None] & ~self.signature & ~(self.quick & self.down(values))


@dataclass(frozen=True)
class Stops:
    collapse: Collapse
    ramps: Ramps

    @classmethod
    def fit(
        cls, stretches: list[np.ndarray], units: list[str], context: np.ndarray, step_s: int
    ) -> Self:
        """From stretches whose short gaps are bridged."""
        sizes = [np.abs(values) for values in stretches]
        size, look_rows = np.concatenate(sizes), rows_in(30, step_s, 1, 30)
        bottom, top = statistics.quantiles(size, [0.005, 0.995])
        noise = statistics.noise(size)
        moves = np.concatenate([np.abs(each - rolling.earlier(each, look_rows)) for each in sizes])
        quick = statistics.quantiles(moves, [0.998])[0] >= 0.4 * (top - bottom)
        quick &= ~np.isin(units, LINGERING_UNITS)
        analogue = (top > bottom) & ((size > 0) & (size != top)).any(axis=0)
        telling = context | analogue  # a status bit is zero for many reasons
        collapse = Collapse(
            low=np.where(telling & (top > 4 * noise), STAND_IN * top, np.nan),
            ceiling=top + 0.25 * (top - bottom) + 6 * noise,
            weight=np.select(
                [quick & context | np.isin(units, DRIVE_UNITS), quick], [DRIVE, QUICK], SLOW
            ),
            context=context,
            signature=np.zeros_like(context),
        )

        offs = [collapse.off(each) for each in sizes]
        off = np.concatenate(offs)
        low = _running_level(size[_clear_of(offs, step_s)], noise, telling)
        signature = statistics.quantiles(size[off], [0.75])[0] < COLLAPSED * low / 2
        if not signature.any():  # what fell to zero there does so in running too
            low = _running_level(size, noise, telling)
        collapse = replace(collapse, low=low, signature=signature & (off.sum() >= MIN_OFF_ROWS))

        running = [np.where(collapse.off(each)[:, None], np.nan, each) for each in sizes]
        ceiling = collapse.ceiling * np.where(collapse.quick, 1, SLOW_HEADROOM)
        votes = np.minimum(collapse.weight, QUICK)
        return cls(collapse, Ramps.fit(running, low, ceiling, votes, collapse.quorum, look_rows))

    @property
    def memory_rows(self) -> int:
        return 3 * self.ramps.look_rows + 2 + JAGGED_ROWS

    @property
    def brief_rows(self) -> int:
        return self.ramps.look_rows // 3

    def phases(self, values: np.ndarray) -> np.ndarray:
        """(row,) of Phase, from values whose short gaps are bridged."""
        off = self.collapse.off(values)
        off &= rolling.earlier(off | np.isnan(values).all(axis=1), 1, True)  # one may be a glitch
        # A reading that hovers at the edge of its collapse does not start the machine.
        still = self.collapse.down(values, ZERO).sum(axis=1) >= self.collapse.quorum
        off |= still & (rolling.since(off) <= self.brief_rows)
        falling, rising = self.ramps.find(np.abs(values))
        since_fall, since_rise = rolling.since(falling), rolling.since(rising | off)
        jagged = self.ramps.jagged(np.abs(values)) & (rolling.since(off) > self.ramps.look_rows)
        return np.select(
            [
                off,
                jagged,
                since_rise <= np.minimum(since_fall, self.ramps.look_rows),
                since_fall <= self.brief_rows,
            ],
            [Phase.OFF, Phase.RUNNING, Phase.STARTING, Phase.STOPPING],
            Phase.RUNNING,
        )


def _running_level(size: np.ndarray, noise: np.ndarray, telling: np.ndarray) -> np.ndarray:
    low, middle = statistics.quantiles(size, [0.005, 0.5])
    return np.where(telling & (low > ZERO * middle / 2) & (low > noise), low, np.nan)


def _clear_of(offs: list[np.ndarray], step_s: int) -> np.ndarray:
    """The rows too far from any stop to be on its ramps, as far as the history can spare rows."""
    away = np.concatenate(
        [np.minimum(rolling.since(off), rolling.since(off[::-1])[::-1]) for off in offs]
    )
    ramp_rows = rows_in(180, step_s, 1, 180)
    while ramp_rows and (away > ramp_rows).sum() < max(MIN_ROWS / 2, (away > 0).sum() / 3):
        ramp_rows //= 2
    return away > ramp_rows
