"""What a fault is called when it was never taught."""

from pathlib import Path

from benchmarks import report
from benchmarks.readings import faults
from benchmarks.timing import one_thread
from ml_core.examples import NORMAL, RESERVED
from ml_core.results import Verdict

OUTCOMES = {"unknown": Verdict.UNKNOWN, "wrong name": Verdict.FAULT, NORMAL: Verdict.NORMAL}


@one_thread()
def run(data: Path) -> None:
    """Of the runs that have that fault alone, as any other that they have is rightly named."""
    rows = []
    for name, split in (
        ("Tennessee Eastman", faults.tennessee_eastman(data)),
        ("hydraulic, first fold", next(faults.hydraulic(data))),
    ):
        for fault in sorted({label for e in split.training for label in e.labels} - RESERVED):
            rest = [example for example in split.training if fault not in example.labels]
            fitted = split._replace(training=rest).fit()
            unseen = [e for e in split.training + split.test if e.labels == (fault,)]
            verdicts = [each.verdict for run in unseen for each in faults.predict(fitted, run)]
            shares = (
                report.share([v == outcome for v in verdicts]) for outcome in OUTCOMES.values()
            )
            rows.append([name, fault, *shares])
    report.table("Each fault left out", ["", "fault", *OUTCOMES], rows)
