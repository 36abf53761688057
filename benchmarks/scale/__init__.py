"""A real `harken serve` under a large plant's load, in either mode."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import report
from benchmarks.scale import backlog, disk, microphones, readings, site

PARTS = ("readings", "disk", "microphones", "backlog")


def run(
    data: Path,
    parts: Sequence[str] = PARTS,
    modes: Sequence[str] = site.MODES,
    minutes: float = 30,
    plants: Path | None = None,
) -> None:
    with TemporaryDirectory() as temporary:
        for part in parts:
            found = [
                _measure(part, m, data.resolve(), minutes, plants or Path(temporary)) for m in modes
            ]
            rows = [(name, *(figures[name] for figures in found)) for name in found[0]]
            report.table(part.capitalize(), ["", *modes], rows)


def _measure(part: str, mode: str, data: Path, minutes: float, plants: Path) -> dict[str, str]:
    with site.made(mode) as here:
        if part == "disk":
            return disk.measure(here, data)
        here.harken.run("restore", _plant(part == "readings", data, plants.resolve()))
        with here.serving():
            if part == "readings":
                return readings.measure(here, minutes)
            return (backlog if part == "backlog" else microphones).measure(here, data)


def _plant(of_readings: bool, data: Path, folder: Path) -> Path:
    """The backup of a plant whose machines are all watched. Both modes begin from it."""
    if not (backup := folder / f"{'readings' if of_readings else 'microphones'}.backup").exists():
        with site.made("embedded") as here:
            here.harken.run("adduser", "admin", "--role", "admin")
            if of_readings:
                here.call(readings.commission, here.harken.folder)
            else:
                here.call(microphones.commission, data)
            here.harken.run("backup", backup)
    return backup
