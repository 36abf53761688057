"""Every command on each kind of signal, at the usual size and at ten times it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import report
from benchmarks.commands import inputs, offline, served
from benchmarks.commands.stopwatch import Stopwatch
from ml_core.results import Kind
from tests.live.installation import Installation

SIZES = {"usual": 1, "ten times": 10}


def run(data: Path) -> None:
    alone, serving = [], []
    for times in SIZES.values():
        with TemporaryDirectory() as name:
            folder = Path(name)
            made = {kind: inputs.make(kind, folder / "inputs" / kind, times) for kind in Kind}
            alone.append(offline.measure(Stopwatch(Installation(folder)), made))
            serving.append(served.measure(Stopwatch(Installation(folder)), made, times))
    for title, (usual, large) in (("Without a server", alone), ("With a server", serving)):
        report.table(
            f"{title}, in seconds",
            ["", *SIZES, "ratio", "peak MB at ten times"],
            (
                [
                    step,
                    f"{taken.seconds:.2f}",
                    f"{large[step].seconds:.2f}",
                    f"{large[step].seconds / taken.seconds:.1f}",
                    large[step].peak_mb or "",
                ]
                for step, taken in usual.items()
            ),
        )
