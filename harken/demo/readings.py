"""Playing the demo's sensors through the same services that real ones use."""

import time
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from django.conf import settings

from feedback.imports import table_imports
from harken.demo.rigs import Rig
from ml_core.examples import NORMAL, Example
from ml_core.tables.table import US, Table
from plant import machines, readings
from plant.models import Machine

ROUND_S = 2


def commission(rigs: Sequence[Rig], start_s: int) -> None:
    examples = []
    for number, rig in enumerate(rigs):
        taught = _from(start_s, rig.taught)
        header = [f"{n} [{taught.units[n]}]" if n in taught.units else n for n in taught.channels]
        times = pd.to_datetime(taught.times_us, unit="us", utc=True).rename("time")
        path = settings.HOME / f"healthy-{number + 1}.csv"
        pd.DataFrame(taught.values, times, header).to_csv(path)
        examples.append(Example(path.name, path, rig.name, (NORMAL,), path.name))
    table_imports.import_files(examples, context={name for rig in rigs for name in rig.context})


def play(rigs: Sequence[Rig], start_s: int, *, with_past: bool) -> None:
    plant: list[tuple[Rig, Machine]] = [(r, m) for r in rigs if (m := machines.find(r.name))]
    sent = {rig.name: -rig.past_s if with_past else 0 for rig in rigs}
    while True:
        now = int(time.time()) - start_s
        for rig, machine in plant:
            if rows := max(now - sent[rig.name], 0):
                readings.receive(machine, _from(start_s, rig.play(sent[rig.name], rows)))
                sent[rig.name] = now
        time.sleep(ROUND_S)


def _from(start_s: int, table: Table) -> Table:
    return replace(table, times_us=table.times_us + start_s * US)
