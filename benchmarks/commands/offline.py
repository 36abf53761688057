"""The commands that need no server."""

from benchmarks.commands import inputs
from benchmarks.commands.inputs import Inputs
from benchmarks.commands.stopwatch import Stopwatch, Taken
from benchmarks.readings import exports
from ml_core.results import Kind


def measure(watch: Stopwatch, made: dict[Kind, Inputs]) -> dict[str, Taken]:
    watch.harken.run("--version")  # so that no step pays for a cold disk
    watch.command("--help")
    rows = len(list(made[Kind.SENSORS].healthy.rglob("*.csv"))) * inputs.HEALTHY_ROWS
    table = exports.write(watch.harken.folder / "whole.csv", inputs.FIRST_S, rows)
    watch.command("preview", table)
    for kind, given in made.items():
        baseline, classifier = f"{kind}-baseline", f"{kind}-classifier"
        watch.command("fit", given.healthy, "--out", baseline, of=f"{kind}, healthy only")
        watch.command("fit", given.labelled, "--out", classifier, of=f"{kind}, with labels")
        watch.command("predict", baseline, given.labelled, of=f"{kind}, baseline")
        watch.command("predict", classifier, given.labelled, of=f"{kind}, classifier")
        watch.command("explain", classifier, given.faults, "--out", "heatmaps", of=kind)
        watch.command("evaluate", given.labelled, "--folds", "2", of=f"{kind}, two folds")
    return watch.taken
