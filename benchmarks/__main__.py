"""python -m benchmarks DATA [STUDY...]"""

import argparse
from importlib import import_module
from pathlib import Path

USUAL = (
    "healthy",
    "labelled",
    "sharing",
    "robustness",
    "recordings",
    "history",
    "speed",
    "heatmaps",
    "server",
    "skab",
    "plants",
    "openset",
    "costs",
    "odds",
    "pendigits",
    "imports",
    "feeds",
    "mqtt",
    "photos",
    "photo_speed",
    "photo_server",
    "imbalance",
    "replay",
    "loop",
    "gate",
    "teaching",
    "steady",
    "crowd",
    "flow",
    "edge_speed",
    "edge",
    "scale",
)
STUDIES = (*USUAL, "cuda")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("data", type=Path, help="the folder that holds mimii/ and the other sets")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    arguments = parser.parse_args()
    if not (arguments.data / "mimii").is_dir():
        parser.error(f"{arguments.data} has no mimii folder")
    if unknown := set(arguments.studies) - set(STUDIES):
        parser.error(f"there is no study named {', '.join(sorted(unknown))}")
    for name in arguments.studies or USUAL:
        import_module(f"benchmarks.{name}").run(arguments.data)


if __name__ == "__main__":
    main()
