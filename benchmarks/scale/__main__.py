"""python -m benchmarks.scale DATA [PART...] [--mode MODE] [--minutes N]"""

import argparse
from pathlib import Path

from benchmarks.scale import PARTS, run
from benchmarks.scale.site import MODES

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale")
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--mode", choices=MODES, help="both by default")
    parser.add_argument("--minutes", type=float, default=30, help="of readings; 30 by default")
    parser.add_argument("--plants", type=Path, help="a folder in which to keep them for next time")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    run(
        args.data,
        args.parts or PARTS,
        [args.mode] if args.mode else MODES,
        args.minutes,
        args.plants,
    )
