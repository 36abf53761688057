"""The demo's machines that have sensors: simulated ones, or runs from a folder of tables."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from ml_core import folders
from ml_core.errors import Refusal
from ml_core.examples import NORMAL
from ml_core.results import Kind
from ml_core.sensors import simulator
from ml_core.tables.files import TableFile
from ml_core.tables.table import US, Table, merge

TURN_S = 3600  # a simulated machine's day, which ends in a stop
# Its type; how far into its turn it is as the demo starts; its fault, and when in the turn that is.
SIMULATED = (
    ("pump", 900, "bearing heat", range(600, 1500)),
    ("fan", 2940, "imbalance", range(700, 1000)),
    ("compressor", 1700, "stuck sensor", range(1730, 2300)),
)
GAPS = 0.02
TAUGHT_ROWS, FEWEST_ROWS, MOST_BYTES = 400, 700, 5_000_000  # of a real run
MOST_RIGS = 8


@dataclass(frozen=True)
class Rig:
    """Its times are seconds from the demo's start, and it reads once a second."""

    name: str
    taught: Table
    play: Callable[[int, int], Table]  # from a second, for so many
    past_s: int  # played before the demo starts
    context: tuple[str, ...] = ()


def simulated() -> list[Rig]:
    return [
        Rig(
            f"simulated {machine_type} 3",
            _simulate(machine_type, into_s, None, range(0), -3 * TURN_S - into_s, 3 * TURN_S),
            partial(_simulate, machine_type, into_s, fault, during),
            past_s=into_s,
            context=simulator.CONTEXT[machine_type],
        )
        for machine_type, into_s, fault, during in SIMULATED
    ]


def of(folder: Path) -> list[Rig]:
    """One run from each folder of runs that begin healthy, played in a loop."""
    tables = folders.files_in(folder, Kind.SENSORS)
    rigs: list[Rig] = []
    for parent, paths in groupby(tables, lambda path: path.parent):
        first = next(paths)
        labelled = (parent.parent / NORMAL).exists()
        if not labelled and first.stat().st_size <= MOST_BYTES and len(rigs) < MOST_RIGS:
            with suppress(Refusal):
                run = merge(TableFile(first).tables())
                if run.timed and len(run) >= FEWEST_ROWS and np.ptp(run.span) < 2 * len(run):
                    name = parent.resolve().relative_to(folder.resolve().parent).as_posix()
                    rigs.append(_replayed(name[-100:], run))
    return rigs


def _simulate(
    machine_type: str, into_s: int, fault: str | None, during: range, first_s: int, rows: int
) -> Table:
    start_s = 100 * TURN_S + into_s + first_s
    run = partial(simulator.simulate, machine_type, stops=True, gaps=GAPS)
    table = run(start_s, rows)
    turns, seconds = divmod(start_s + np.arange(rows), TURN_S)
    for turn in np.unique(turns).tolist():
        if (faulty := (turns == turn) & np.isin(seconds, during)).any():
            onset_s = turn * TURN_S + during.start
            spoiled = run(start_s, rows, fault=fault, fault_start_s=onset_s)
            table.values[faulty] = spoiled.values[faulty]
    return replace(table, times_us=(first_s + np.arange(rows)) * US)


def _replayed(name: str, run: Table) -> Rig:
    # A column of nothing but 0 and 1 is its publisher's answer, not a sensor.
    sensed = [n for n, v in zip(run.channels, run.values.T, strict=True) if {*v} - {0, 1}]
    values = run.columns(sensed)
    taught = max(TAUGHT_ROWS, len(run) // 3)
    past_s = (len(run) - taught) // 4

    def play(first_s: int, rows: int) -> Table:
        seconds = first_s + np.arange(rows)
        looped = values[(seconds + taught + past_s) % len(values)]
        return Table(seconds * US, tuple(sensed), looped, run.units)

    return Rig(name, play(-taught - past_s, taught), play, past_s)
