"""python -m benchmarks DATA [STUDY...]"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from benchmarks import pages, report
from benchmarks.sound import clips
from benchmarks.studies import STUDIES
from ml_core.errors import Refusal


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("data", type=Path, help="the folder of the data sets, or a download")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    arguments = parser.parse_args()
    data, names = arguments.data, arguments.studies
    if unknown := set(names) - set(STUDIES):
        parser.error(f"there is no study named {', '.join(sorted(unknown))}")

    usual = clips.is_sample(data)
    possible = [name for name, study in STUDIES.items() if usual or study.takes_downloads]
    if impossible := [name for name in names if name not in possible]:
        sys.exit(f"{data}: {impossible[0]} needs the data sets that docs/benchmarks.md lists")
    for name in names or possible:
        print(f"\n{name}", file=sys.stderr)
        with report.recorded() as parts:
            import_module(f"benchmarks.{STUDIES[name].module}").run(data)
        if usual and parts:  # the manual describes these data sets, and no others
            print(f"\nWritten to {pages.rewrite(name, parts)}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except Refusal as refusal:
        sys.exit(str(refusal))
