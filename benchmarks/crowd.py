"""How soon each page and endpoint answers, in a usual plant and in one ten times its size.

`python -m benchmarks.crowd FOLDER [PATTERN]` keeps the installations, and fills them only once.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

from benchmarks import report, scratch
from benchmarks.crowding.timings import Timing

TARGET_MS, SLOWEST = 150, 12
Timings = dict[str, Timing]


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))


def measure(folder: Path, pattern: str = "") -> None:
    if not (seed := folder / "seed").exists():
        scratch.call(seed, "benchmarks.crowding.seed:commission")
    sizes, (usual, large) = zip(*(_measure(seed, scale, pattern) for scale in (1, 10)), strict=True)
    report.table("The simulated plants", ["", "usual", "ten times"], _side_by_side(*sizes))

    names = sorted((n for n in large if not large[n].megabytes), key=lambda n: -large[n].ms)
    summaries = [
        _summary("the usual plant", [usual[name].ms for name in names]),
        _summary("ten times its size", [large[name].ms for name in names]),
        _summary("there, first after a restart", [large[name].first_ms for name in names]),
    ]
    header = ["", "requests timed", "median, ms", "worst, ms", f"over {TARGET_MS} ms"]
    report.table("Every page and endpoint", header, summaries)

    header = ["", "usual, ms", "ten times, ms", "first after a restart, ms", "queries in each"]
    rows = [
        [n, usual[n].ms, large[n].ms, large[n].first_ms, f"{usual[n].queries}, {large[n].queries}"]
        for n in names
    ]
    report.table(f"The {SLOWEST} slowest", header, rows[:SLOWEST])
    downloads = (
        [name.removesuffix(", whole"), _downloaded(usual[name]), _downloaded(timing)]
        for name, timing in large.items()
        if timing.megabytes
    )
    report.table("Downloads, to their end", ["", "usual", "ten times"], downloads)
    for row in [header, *rows]:
        print(*row[1:], row[0], sep="\t", file=sys.stderr)


def _measure(seed: Path, scale: int, pattern: str) -> tuple[dict[str, int], Timings]:
    if not (home := seed.with_name(f"times-{scale}")).exists():
        shutil.copytree(seed, home)
        scratch.call(home, "benchmarks.crowding.filling:fill", scale)
    return scratch.call(home, "benchmarks.crowding.visits:time_all", pattern, scale > 1)


def _side_by_side(usual: dict[str, int], large: dict[str, int]) -> Iterator[Iterable[str]]:
    return ([name, f"{usual[name]:,}", f"{large[name]:,}"] for name in usual)


def _downloaded(timing: Timing) -> str:
    return f"{timing.megabytes:.2g} MB in {timing.ms / 1000:.2f} s"


def _summary(name: str, times_ms: list[int]) -> list[object]:
    over = sum(ms > TARGET_MS for ms in times_ms)
    return [name, len(times_ms), round(median(times_ms)), max(times_ms), over]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.crowd")
    parser.add_argument("folder", type=Path, help="a new folder, or one that this has filled")
    parser.add_argument("pattern", nargs="?", default="", help="of addresses, or of errands' names")
    arguments = parser.parse_args()
    if any(arguments.folder.glob("*")) and not (arguments.folder / "seed").exists():
        parser.error(f"{arguments.folder} holds something else; name a new folder")
    measure(arguments.folder, arguments.pattern)
