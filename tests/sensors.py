"""Simulated readings for the tests of the sensor methods, and short ways to judge them."""

from dataclasses import replace
from itertools import groupby

import numpy as np
from scipy.signal import lfilter

from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.results import FLAGGED
from ml_core.tables.table import US, Table

START_S = 1_800_000_000  # the simulator's cycles begin here
LATER_S = START_S + 36_000


def fit(*tables, context=(), **choices):
    examples = [Example(str(n), table, "m", (NORMAL,), str(n)) for n, table in enumerate(tables)]
    return model.fit(examples, kind="sensors", context={"m": context}, device="cpu", **choices)


def judge(fitted, table):
    return list(fitted.predict("m", table))


def flagged(predictions):
    return np.mean([each.verdict in FLAGGED for each in predictions])


def states(predictions):
    return [state for state, _run in groupby(each.state for each in predictions)]


def changed(table, channel, change, rows=slice(None)):
    """With `change(values)` in place of some rows of one channel."""
    values, column = table.values.copy(), table.channels.index(channel)
    values[rows, column] = change(values[rows, column])
    return replace(table, values=values)


def table(step_s=1, **channels):
    values = np.column_stack(list(channels.values())).astype(float)
    return Table((START_S + np.arange(len(values)) * step_s) * US, tuple(channels), values)


def speeds(*spells, ramp_rows=0):
    """From (share of full speed, rows)."""
    steps = np.concatenate([np.full(rows, float(speed)) for speed, rows in spells])
    padded = np.concatenate([np.full(ramp_rows, steps[0]), steps])
    return np.convolve(padded, np.ones(ramp_rows + 1), "valid") / (ramp_rows + 1)


def motor(speed, *, lag_rows=0, seed=0, step_s=1):
    """Plainer than the simulator's machines: it has no units, and runs at any speeds."""
    noise = np.random.default_rng([seed, len(speed)]).normal(size=(4, len(speed)))
    pull = 1 / (1 + lag_rows)
    warmth = lfilter([pull], [1, pull - 1], speed - speed[0]) + speed[0]
    return table(
        step_s,
        speed=1500 * speed + 5 * noise[0] * (speed > 0),
        current=20 * speed + 0.4 * noise[1] * (speed > 0),
        vibration=0.05 + 4 * speed**2 + noise[2] * (0.02 + 0.08 * speed),
        temperature=20 + 40 * warmth + 0.3 * noise[3],
    )
