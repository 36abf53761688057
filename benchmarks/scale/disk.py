"""What a day of readings and their verdicts adds to the disk, once packing keeps pace."""

import time
from pathlib import Path

import numpy as np

from benchmarks import scratch
from benchmarks.readings import exports
from benchmarks.scale import readings
from benchmarks.scale.site import Site
from ml_core.tables.table import US, Table

MACHINES, HOURS = 6, 12  # to settle, and as long again to measure
REAL = ("skab", "hydraulic")


def measure(site: Site, data: Path) -> dict[str, str]:
    """A few machines' day goes quickly through the services, and counts for the whole plant's."""
    site.call(readings.commission, site.harken.folder, MACHINES)
    start_s = (time.time() // 3600 - 2 * HOURS - 1) * 3600
    site.call(live_through, start_s)
    before = site.disk_bytes(), site.call(_filed_bytes)
    site.call(live_through, start_s + 3600 * HOURS)
    whole, filed = np.subtract((site.disk_bytes(), site.call(_filed_bytes)), before)
    to_gb_a_day = readings.MACHINES / MACHINES * 24 / HOURS / 1e9
    return {
        "disk a day": f"{whole * to_gb_a_day:.2f} GB",
        "of that, files of readings": f"{filed * to_gb_a_day:.2f} GB",
        "files a day, had they the values of SKAB and of the hydraulic rig": ", ".join(
            f"{site.call(bytes_a_value, data / each) * readings.MACHINES * 42 * 86_400 / 1e9:.2f}"
            for each in REAL
        )
        + " GB",
    }


def live_through(start_s: float) -> None:
    from django.db import connection

    from feedback.retention import folding, indexes
    from plant import compaction
    from plant import readings as service
    from plant.models import Event, Machine

    work = scratch.worker()
    for hour in range(HOURS):
        table = exports.rows(start_s + 3600 * hour, 3600)
        for machine in Machine.objects.all():
            for minute in range(60):
                service.receive(machine, table.take(slice(60 * minute, 60 * minute + 60)))
        work()
        compaction.find_work()
        folding.find_work()
        work()
        Event.objects.all().delete()  # only the newest are kept, so they do not grow
        if connection.vendor == "postgresql":
            connection.cursor().execute("vacuum")  # as it does unaided, given the time
    indexes.rebuild()  # as retention does each day


def bytes_a_value(folder: Path) -> float:
    """Of an hour of a real data set's rows."""
    from django.conf import settings

    from ml_core.tables.files import TableFile
    from plant import blocks

    tables = [t for path in sorted(folder.rglob("*.csv")) for t in TableFile(path).tables()]
    values = np.vstack([table.columns(tables[0].channels) for table in tables])[:3600]
    hour = Table(np.arange(len(values)) * US, tables[0].channels, values)
    return blocks.filed(hour, settings.READINGS_DIR / "real").path.stat().st_size / values.size


def _filed_bytes() -> int:
    from plant.models import Block

    return sum(block.path.stat().st_size for block in Block.objects.exclude(file=""))
