"""Simulated sensor readings, for tests and the demo. No figure from them is an accuracy.

A reading depends on its time alone, so calls for adjoining spans give one continuous signal.
"""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

from ml_core.tables.table import US, Table


class Channel(NamedTuple):
    """It reads `rest + gain * speed ** power`, with speed as a share of full speed."""

    name: str
    unit: str
    rest: float
    gain: float
    power: float
    noise: float  # at full speed
    lag_rows: int = 0


class Fault(NamedTuple):
    shifts: dict[str, float]  # by channel, as a share of its gain
    onset_rows: int = 20
    noisy: str = ""
    stuck: str = ""
    dead: str = ""


SPEED, CURRENT, VIBRATION, BEARING = "Speed", "Motor current", "Vibration", "Bearing temperature"
PRESSURE, FLOW = "Pressure", "Flow"

MACHINES = {
    "pump": (
        Channel(SPEED, "rpm", 0, 1480, 1, 3),
        Channel(CURRENT, "A", 0, 32, 1.6, 0.3),
        Channel(FLOW, "m³/h", 0, 120, 1, 1.2),
        Channel(PRESSURE, "bar", 0.2, 4.2, 2, 0.04),
        Channel(VIBRATION, "mm/s", 0.03, 2.8, 1.5, 0.08),
        Channel(BEARING, "°C", 22, 34, 1, 0.15, lag_rows=90),
    ),
    "fan": (
        Channel(SPEED, "rpm", 0, 980, 1, 2),
        Channel(CURRENT, "A", 0, 18, 2, 0.2),
        Channel(FLOW, "m³/s", 0, 14, 1, 0.2),
        Channel(PRESSURE, "Pa", 0, 1600, 2, 18),
        Channel(VIBRATION, "mm/s", 0.05, 3.5, 2, 0.1),
        Channel(BEARING, "°C", 20, 26, 1, 0.12, lag_rows=120),
    ),
    "compressor": (
        Channel(SPEED, "rpm", 0, 2950, 1, 5),
        Channel(CURRENT, "A", 0, 85, 1.2, 0.8),
        Channel(FLOW, "m³/min", 0, 9, 1, 0.1),
        Channel(PRESSURE, "bar", 0, 7.5, 0.5, 0.05),
        Channel(VIBRATION, "mm/s", 0.04, 4.2, 1.3, 0.12),
        Channel(BEARING, "°C", 24, 40, 1, 0.2, lag_rows=80),
        Channel("Oil temperature", "°C", 24, 52, 1.2, 0.2, lag_rows=140),
    ),
}
CONTEXT = dict.fromkeys(MACHINES, (SPEED,))
FAULTS = {
    "bearing heat": Fault({BEARING: 0.45}, onset_rows=600),
    "imbalance": Fault({VIBRATION: 0.35}),
    "blockage": Fault({FLOW: -0.25, PRESSURE: 0.12}),
    "looseness": Fault({}, noisy=VIBRATION),
    "stuck sensor": Fault({}, stuck=PRESSURE),
    "dead sensor": Fault({}, dead=FLOW),
}

# The day's work, over and over, as (speed, rows). Counted from 1970, it stops at row 3,000.
LOADS = ((1.0, 400), (0.75, 300), (0.5, 300), (0.75, 200))
LOADS_AND_STOP = (*LOADS, *LOADS, (1.0, 300), (0.75, 300), (0.0, 600))
RAMP_ROWS = 20
LONG_AGO = 300  # a row at full speed
OUTAGE_ROWS, OUTAGE_EVERY_ROWS = 45, 1700


def simulate(
    machine_type: str,
    start_s: float,
    rows: int,
    *,
    step_s: int = 1,
    fault: str | None = None,
    fault_start_s: float | None = None,
    speed: float | None = None,
    stops: bool = False,
    gaps: float = 0.0,
    seed: int = 0,
) -> Table:
    """Readings of a machine that works through its loads, or holds one share of full `speed`.

    A fault grows from `fault_start_s`, and is full-grown without one. With `gaps`, that share of
    the cells is blank, and now and then every cell for a while. A longer step slows it all down.
    """
    times_us = round(start_s * US) + np.arange(rows) * step_s * US
    clock = times_us // (step_s * US)
    trouble = FAULTS[fault] if fault else Fault({})
    onset = LONG_AGO if fault_start_s is None else int(fault_start_s // step_s)
    grown = np.clip((clock - onset) / trouble.onset_rows, 0, 1)
    duty = ((speed, RAMP_ROWS),) if speed is not None else LOADS_AND_STOP if stops else LOADS
    channels = MACHINES[machine_type]
    values = np.empty((rows, len(channels)))
    for column, channel in enumerate(channels):
        at = np.minimum(clock, onset) if channel.name == trouble.stuck else clock
        cycle = _cycle(duty, channel.power, channel.lag_rows)
        effort = cycle[at % len(cycle)]
        felt = grown * np.minimum(4 * effort, 1)  # a stopped machine shows no fault
        noise = channel.noise * (1 if channel.lag_rows else 0.1 + 0.9 * np.sqrt(effort))
        noise = noise * (1 + 5 * felt * (channel.name == trouble.noisy))
        shift = felt * trouble.shifts.get(channel.name, 0)
        jitter = ndtri(_uniform(at, seed, machine_type, channel.name))
        values[:, column] = channel.rest + channel.gain * (effort + shift) + noise * jitter
        blank = _uniform(clock, seed, machine_type, channel.name, "gap") < gaps
        values[blank | ((channel.name == trouble.dead) & (clock >= onset)), column] = np.nan
    if gaps:
        values[clock % OUTAGE_EVERY_ROWS >= OUTAGE_EVERY_ROWS - OUTAGE_ROWS] = np.nan
    units = {channel.name: channel.unit for channel in channels}
    return Table(times_us, tuple(units), values.round(3), units)


@cache
def _cycle(duty: tuple[tuple[float, int], ...], power: float, lag_rows: int) -> np.ndarray:
    """One turn of the duty as a channel feels it, after enough turns to have settled."""
    speeds, rows = zip(*duty, strict=True)
    turns = 2 + 20 * lag_rows // sum(rows)
    ramped = lfilter(np.ones(RAMP_ROWS), RAMP_ROWS, np.tile(np.repeat(speeds, rows), turns))
    pull = 1 / (1 + lag_rows)
    return lfilter([pull], [1, pull - 1], ramped.clip(0) ** power)[-sum(rows) :]


def _uniform(clock: np.ndarray, *stream: object) -> np.ndarray:
    """A number in (0, 1) for each tick, the same whenever it is asked for."""
    first, last = int(clock.min(initial=2**62)), int(clock.max(initial=0))
    bits = np.random.PCG64(zlib.crc32(repr(stream).encode())).advance(first)
    return np.random.Generator(bits).uniform(1e-12, 1, max(last - first + 1, 0))[clock - first]
