"""`harken import` of a large table, beside pandas reading it and writing Parquet."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil

from benchmarks import report
from benchmarks.readings import exports
from tests.live.installation import Installation

RUNS = {1_000_000: 5, 10_000_000: 1}  # by rows
PANDAS = """
import sys, time, pandas, pyarrow.parquet
start = time.perf_counter()
pandas.read_csv(sys.argv[1]).to_parquet(sys.argv[2])
print(time.perf_counter() - start)
"""


def run(data: Path) -> None:
    lines = []
    for rows, runs in RUNS.items():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            harken = Installation(folder)
            harken.run("adduser", "admin", "--role", "admin")  # which makes the database
            file = exports.write(folder / "export.csv", 1_700_000_000, rows)
            ours, theirs = [], []
            for number in range(runs):
                ours.append(
                    _timed([*harken.command, "import", file, f"--machine={number}"], harken)
                )
                theirs.append(_timed([sys.executable, "-c", PANDAS, file, "out.parquet"], harken))
        ours_s = median(seconds for seconds, _peak, _said in ours)
        theirs_s = median(float(said) for _seconds, _peak, said in theirs)
        peaks = (f"{max(peak for _s, peak, _said in side) / 1e9:.2f} GB" for side in (ours, theirs))
        times = f"{ours_s:.1f} s", f"{theirs_s:.1f} s", f"{ours_s / theirs_s:.2f}"
        lines.append([f"{rows:,}", *times, *peaks])
    header = ["rows", "harken import", "pandas", "ratio", "our memory", "its memory"]
    report.table("Importing 42 channels", header, lines)


def _timed(command: list, harken: Installation) -> tuple[float, int, str]:
    """Its seconds from start to end, its peak memory, and what it printed."""
    start, peak = time.perf_counter(), 0
    options = {"env": harken.env, "cwd": harken.folder, "text": True}
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as child:
        while child.poll() is None:
            peak = max(peak, child.memory_info().rss)
            time.sleep(0.02)
        seconds, (said, complaints) = time.perf_counter() - start, child.communicate()
    assert child.returncode == 0, complaints
    return seconds, peak, said
