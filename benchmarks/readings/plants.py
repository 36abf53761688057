"""The default sensor baseline on other machines than SKAB's, from their healthy data alone."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.readings.skab import Flagger, harken, read
from ml_core.tables.table import Table

EXPORTS = {"AlsoEnergy export": ("alsoenergy_*", "mdy"), "WinCC export": ("wincc_*", "dmy")}


def run(data: Path) -> None:
    rows = [_tennessee_eastman(data / "tennessee-eastman"), *_hydraulic(data / "hydraulic")]
    for name, (pattern, date_order) in EXPORTS.items():
        table = read(next((data / "exports").glob(pattern)), date_order=date_order)
        first, second = table.take(slice(len(table) // 2)), table.take(slice(len(table) // 2, None))
        rows.append([f"{name}, second half, not labelled", _share(harken(first), [second]), ""])
    report.table("Other plants", ["", "healthy rows flagged", "faulty rows flagged"], rows)


def _tennessee_eastman(folder: Path) -> list[str]:
    flag = harken(*map(read, sorted(folder.glob("train/normal/*.csv"))))
    tests = sorted(folder.glob("test*/**/*.csv"))
    healthy = (read(path) for path in tests if path.parent.name == "normal")
    faulty = (read(path) for path in tests if path.parent.name != "normal")
    return ["Tennessee Eastman (simulated)", _share(flag, healthy), _share(flag, faulty)]


def _hydraulic(folder: Path) -> list[list[str]]:
    """Each healthy run is judged by the others, and each single fault by all of them."""
    runs = [read(path) for path in sorted(folder.glob("normal/*.csv"))]
    held_out = [harken(*runs[:n], *runs[n + 1 :])(each) for n, each in enumerate(runs)]
    rows, flag = (
        [["hydraulic rig", report.share(np.concatenate(held_out).tolist()), ""]],
        harken(*runs),
    )
    for fault in ("cooler", "valve", "pump", "accumulator"):
        faulty = map(read, sorted(folder.glob(f"{fault}/*.csv")))
        rows.append([f"hydraulic rig, {fault}", "", _share(flag, faulty)])
    return rows


def _share(flag: Flagger, tables: Iterable[Table]) -> str:
    return report.share(np.concatenate([flag(table) for table in tables]).tolist())
