"""Break a loaded installation, and count what was lost. See docs/reference/operations.md."""

import argparse
import sys
import time
from pathlib import Path

from benchmarks import report
from benchmarks.drills import counting, loads, plant, rigs
from benchmarks.drills.faults import FAULTS, OF_PRODUCTION, sabotage

SETTLING_S = 6  # of load before each fault


def main() -> int:
    known = {**FAULTS, "sabotage": sabotage}
    parser = argparse.ArgumentParser("python -m benchmarks.drills", description=__doc__)
    parser.add_argument("--mode", choices=["embedded", "production"], default="embedded")
    parser.add_argument("--log", type=Path, help="where to keep the installation's log")
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=", ".join(known))
    args = parser.parse_args()
    possible = [name for name in known if args.mode == "production" or name not in OF_PRODUCTION]
    if strange := [name for name in args.faults if name not in possible]:
        parser.error(f"{strange[0]}: in this mode, choose from {', '.join(possible)}")
    names = args.faults or [name for name in possible if name in FAULTS]

    rows, ledger = [], counting.Ledger()
    small_disks = any("disk" in name for name in names)
    with rigs.made(args.mode, small_disks=small_disks, log=args.log) as rig:
        for name, area in zip(names, plant.set_up(rig, len(names)), strict=True):
            rows.append([name, *drill(rig, known[name], area, ledger)])
            print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["fault", "clips", "rows", "reviews", "alarms", "messages", "answers", "s", "amiss"]
    report.table(f"Faults, {args.mode}", header, rows)
    return any(row[-1] != "nothing" for row in rows)


def drill(rig: rigs.Rig, fault: loads.Fault, area: str, ledger: counting.Ledger) -> list[object]:
    """One row of the report. Each count looks at all that was ever sent, to catch late harm."""
    sent_before, answered_before = ledger.sizes(), ledger.answers.copy()
    with loads.Load(rig, area, ledger) as load:
        time.sleep(SETTLING_S)
        load.struck.set()
        fault(rig, load)
        recovery_s = load.await_recovery()
    amiss = counting.settled(rig, ledger)
    answers = sorted((ledger.answers - answered_before).items())
    return [
        *(after - before for before, after in zip(sent_before, ledger.sizes(), strict=True)),
        ", ".join(f"{status}: {count}" for status, count in answers),
        f"{recovery_s:.0f}",
        ", ".join(f"{count} {what}" for what, count in amiss.items()) or "nothing",
    ]


if __name__ == "__main__":
    sys.exit(main())
