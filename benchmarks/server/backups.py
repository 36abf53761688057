"""How long backup and restore take, and in how much memory.

The installation is simulated: one machine's verdicts, and files of random bytes.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import report, scratch
from benchmarks.commands.stopwatch import Stopwatch
from tests.live.installation import Installation
from tests.services import Postgres

ROWS, CLIPS = 2_000_000, 3000
CLIP_BYTES = 320_000  # 10 s of 16 kHz WAV
VERDICTS = """
    WITH RECURSIVE beat(s) AS (SELECT 1.7e9 UNION ALL SELECT s + 5 FROM beat LIMIT %s)
    INSERT INTO detection_prediction (machine_id, kind, history, start, "end", start_s, end_s,
        verdict, faults, score, threshold, clear, disturbance, problem, state)
    SELECT %s, 'sensors', 0, datetime(s, 'unixepoch'), datetime(s + 29, 'unixepoch'), s, s + 29,
        'normal', '[]', abs(random()) / 1e19, 1, 1, 0, '', 'running' FROM beat
"""


def fill(rows: int, clips: int) -> None:
    from django.db import connection

    from plant import files, machines

    machine = machines.add(machines.described("pump", simulated=True), by=None)
    connection.cursor().execute(VERDICTS, [rows, machine.id])
    for _clip in range(clips):
        files.keep_bytes(os.urandom(CLIP_BYTES))


def run(data: Path) -> None:
    with TemporaryDirectory() as name, Postgres() as postgres:
        folder, url = Path(name), postgres.new_database()
        scratch.call(folder / "a", f"{__name__}:fill", ROWS, CLIPS)
        watch = Stopwatch(Installation(folder, HARKEN_FILES_URL=""))
        for command, home, database in (
            ("backup", "a", ""),
            ("restore", "b", ""),
            ("restore", "c", url),
            ("backup", "c", url),
        ):
            watch.harken.env |= {"HARKEN_HOME": str(folder / home), "DATABASE_URL": database}
            watch.command(command, "backup", of="PostgreSQL" if database else "SQLite")
        size_gb = (folder / "backup").stat().st_size / 1e9
    report.table(
        f"{ROWS:,} verdicts and {CLIPS:,} clips, whose backup takes {size_gb:.1f} GB",
        ["", "seconds", "peak MB"],
        ([step, f"{seconds:.0f}", peak_mb] for step, (seconds, peak_mb) in watch.taken.items()),
    )
