"""500 machines of 42 simulated channels at 1 Hz, sent in batches of ten seconds."""

import json
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks import scratch
from benchmarks.readings import exports
from benchmarks.scale.senders import Senders
from benchmarks.scale.site import Site
from ml_core.results import iso

MACHINES, BATCH_S, BEAT_S = 500, 10, 5
LEARNED_ROWS = 3000
OFFSETS, OFFSET_S = 50, 61  # so that the machines do not all change their load at once


def commission(folder: Path, count: int = MACHINES) -> None:
    """Each machine gets a version of its own, as when feeds are connected one by one."""
    from feedback.imports import table_imports
    from ml_core.examples import NORMAL, Example
    from plant.models import Arrival, Job
    from plant.readings import SCORE_IMPORTED

    work = scratch.worker()
    path = exports.write(folder / "healthy.csv", int(time.time()) - 86_400, LEARNED_ROWS)
    for number in range(count):
        table_imports.import_files([Example("healthy", path, name(number), (NORMAL,), "healthy")])
        Arrival.objects.all().delete()  # the history needs no verdicts here
        Job.objects.filter(task=SCORE_IMPORTED).delete()
        work()


def name(number: int) -> str:
    return f"pump-{number}"


def measure(site: Site, minutes: float) -> dict[str, str]:
    [(machines,)] = site.harken.ask("select count(*) from plant_machine")
    rounds = round(60 * minutes / BATCH_S)
    table = exports.rows(time.time() // 1, rounds * BATCH_S + OFFSETS * OFFSET_S)
    cells = [
        json.dumps(dict(zip(table.channels, r, strict=True)))[1:] for r in table.values.tolist()
    ]
    senders = Senders(site, BATCH_S, machines, rounds)

    def request(number: int, turn: int) -> tuple[str, str, bytes]:
        first_s = senders.due_s(number, turn) // BEAT_S * BEAT_S - BATCH_S
        own = cells[number % OFFSETS * OFFSET_S + turn * BATCH_S :][:BATCH_S]
        rows = ",".join(f'{{"time":"{iso(first_s + n)}",{row}' for n, row in enumerate(own))
        body = f'{{"machine":"{name(number)}","rows":[{rows}]}}'
        return "readings/", "application/json", body.encode()

    waits_s, memory, spent = [], [], []
    disk = site.disk_bytes()
    with senders.sending(request):
        for third in (1, 2, 3):
            before = site.processor_s()
            while time.time() < senders.start_s + 20 * minutes * third:
                waits_s.append(_longest_wait_s(site))
                time.sleep(2)
            memory.append(site.memory_bytes())
            spent = site.processor_s() - before
    while _longest_wait_s(site):
        time.sleep(0.5)

    sent = machines * rounds * BATCH_S
    [(stored,)] = site.harken.ask("select sum(rows) from plant_block where origin_id is null")
    verdicts = Counter(dict(site.harken.ask(VERDICTS)))
    return {
        **senders.figures(),
        "rows stored": f"{stored:,} of {sent:,}",
        "verdicts": f"{verdicts.total():,} of {sent // BEAT_S:,}",
        "of them normal": f"{verdicts['normal'] / verdicts.total():.1%}",
        "age of the oldest unjudged reading: p50, p95 and most": "{:.1f}, {:.1f}, {:.1f} s".format(
            *np.percentile(waits_s, [50, 95, 100])
        ),
        "memory after each third": ", ".join(f"{each / 1e9:.2f}" for each in memory) + " GB",
        "cores busy in the last third": site.shares(spent, 20 * minutes),
        "disk, before most of it is packed": f"{(site.disk_bytes() - disk) / 1e6:.0f} MB",
    }


VERDICTS = """select verdict, count(*) + sum(coalesce(folded, 0)) from detection_prediction
    where not history group by verdict"""


def _longest_wait_s(site: Site) -> float:
    [(oldest,)] = site.harken.ask("select min(received_at) from plant_arrival where not imported")
    if isinstance(oldest, str):
        oldest = datetime.fromisoformat(oldest).replace(tzinfo=UTC)
    return time.time() - oldest.timestamp() if oldest else 0
