"""SKAB's runs as live feeds, through the services: the alarms that people would have had."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks import report, scratch
from benchmarks.readings import skab
from ml_core.examples import NORMAL, Example, Span
from ml_core.tables.table import US
from tests.readings import write

BATCH_ROWS = 10
DAY_S = 86_400


@dataclass(frozen=True)
class Replayed:
    fault: Span
    alarms: int
    alerts: list[float]  # the end of the window behind each raising and each worsening
    data_problems: int
    evidence: int  # windows of the fault that joined an alarm

    @property
    def delay_s(self) -> float | None:
        """From the start of the fault to the first alert during it."""
        start, end = self.fault
        return min((at - start for at in self.alerts if start <= at <= end), default=None)


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = scratch.call(
            Path(folder), "benchmarks.server.replay:replay", data / "skab", Path(folder)
        )
    caught = [each for each in runs if each.delay_s is not None]
    figures = {
        "faults that an open alarm had as its evidence": (
            f"{sum(each.evidence > 0 for each in runs)} of {len(runs)}"
        ),
        "of those, raised or alerted again while the fault lasted": len(caught),
        "median delay of that alert": f"{np.median([each.delay_s for each in caught]):.0f} s",
        "alarms a run": f"{np.mean([each.alarms for each in runs]):.2f}",
        "alerts a run, counting worsenings": f"{np.mean([len(each.alerts) for each in runs]):.2f}",
        "data problems a run": f"{np.mean([each.data_problems for each in runs]):.2f}",
    }
    report.table("SKAB, replayed", ["", "measured"], figures.items())


def replay(data: Path, folder: Path) -> list[Replayed]:
    runs = {f"{p.parent.name}-{p.stem}": skab._run(p) for p in sorted(data.glob("*/*.csv"))}
    work = scratch.worker()
    return [_replay(name, each, folder, work) for name, each in runs.items() if each.faulty.any()]


def _replay(name: str, run: skab.Run, folder: Path, work: Callable[[], object]) -> Replayed:
    from feedback.imports import table_imports
    from plant import readings

    # By whole days, so that the same rows share a window whenever this is run.
    days = (time.time() - run.readings.span[1]) // DAY_S
    table = replace(run.readings, times_us=run.readings.times_us + int(days) * DAY_S * US)
    healthy = write(folder / f"{name}.csv", table.take(slice(skab.TRAINING_ROWS)))
    [machine] = table_imports.import_files([Example(name, healthy, name, (NORMAL,), name)]).machines
    work()
    if not machine.deployments.exists():
        raise RuntimeError(f"{name}: no baseline went live")

    faults, alerts = machine.alarms.filter(data_problem=False), set()
    for first in range(skab.TRAINING_ROWS, len(table), BATCH_ROWS):
        readings.receive(machine, table.take(slice(first, first + BATCH_ROWS)))
        work()
        alerts |= {*faults.values_list("trigger__end_s", flat=True)}
        alerts |= {*faults.values_list("shown__end_s", flat=True)}
    fault = table.take(run.faulty).span
    return Replayed(
        fault,
        faults.count(),
        sorted(alerts),
        machine.alarms.filter(data_problem=True).count(),
        machine.predictions.filter(alarm__in=faults, end_s__range=fault).count(),
    )
