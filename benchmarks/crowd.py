"""How soon each page and list answers in a large simulated plant.

`python -m benchmarks.crowd FOLDER [PATTERN]` keeps the installation, and fills it only once.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import report, scratch

TARGET_MS = 150


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))


def measure(folder: Path, pattern: str = "") -> None:
    if not (filled := folder / "filled").exists():
        filled.write_text(scratch.call(folder, "benchmarks.crowding.filling:fill"))
    timings = scratch.call(folder, "benchmarks.crowding.visits:time_all", pattern)
    header = ["", "status", "p95, ms", "in the processor", "queries", "most of one", ""]
    rows = [[*row, "missed" if row[2] > TARGET_MS else ""] for row in timings]
    report.table(f"A simulated plant of {filled.read_text()}", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crowd")
    parser.add_argument("folder", type=Path, help="a new folder, or one that this has filled")
    parser.add_argument("pattern", nargs="?", default="", help="time only addresses that match")
    arguments = parser.parse_args()
    if any(arguments.folder.glob("*")) and not (arguments.folder / "filled").exists():
        parser.error(f"{arguments.folder} holds something else; name a new folder")
    measure(arguments.folder, arguments.pattern)
