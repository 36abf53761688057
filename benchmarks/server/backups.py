"""`python -m benchmarks.server.backups`: how long backup and restore take, and in how much memory.

The installation is simulated: one machine's verdicts, and files of random bytes.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import scratch
from tests.services import Postgres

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


def measure(name: str, command: str, backup: Path, home: Path, database_url: str = "") -> None:
    env = {"HARKEN_HOME": str(home), "DATABASE_URL": database_url, "HARKEN_FILES_URL": ""}
    began = time.monotonic()
    arguments = [sys.executable, "-m", "harken", command, backup]
    process = subprocess.Popen(arguments, env=os.environ | env, stderr=subprocess.DEVNULL)
    _pid, status, used = os.wait4(process.pid, 0)
    assert not status, f"{command} failed"
    seconds = f"{time.monotonic() - began:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU"
    sizes = (
        f"{used.ru_maxrss / 1e3:.0f} MB of memory, a file of {backup.stat().st_size / 1e6:.0f} MB"
    )
    print(f"{command}, {name}: {seconds}, {sizes}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--clips", type=int, default=3000)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name, Postgres() as postgres:
        folder, url = Path(name), postgres.new_database()
        scratch.call(
            folder / "a", "benchmarks.server.backups:fill", arguments.rows, arguments.clips
        )
        measure("SQLite", "backup", backup := folder / "backup", folder / "a")
        measure("SQLite", "restore", backup, folder / "b")
        measure("PostgreSQL", "restore", backup, folder / "c", url)
        measure("PostgreSQL", "backup", backup, folder / "c", url)


if __name__ == "__main__":
    main()
