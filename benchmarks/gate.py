"""Whether the gate stops a bad candidate, and whether it mistakes luck for a gain."""

import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import clips, report, scratch
from ml_core import folders, model
from ml_core.evaluation.gate import Finding
from ml_core.examples import NORMAL, Example

RUNS = 20


def run(data: Path) -> None:
    rows = []
    for study in ("sound", "sensors"):
        with tempfile.TemporaryDirectory() as folder:
            found = scratch.call(Path(folder), f"benchmarks.gate:{study}", data)
        rows += [[name, *(count[each] for each in Finding)] for name, count in found.items()]
        report.table(f"{RUNS} candidates each", ["", *Finding], rows)


def sound(data: Path) -> dict[str, Counter[str]]:
    """The first fold's healthy clips come as approved spot checks, which are always held out."""
    from benchmarks.floor import Floor

    floor, (kept, held) = Floor(), next(clips.mimii_folds(data))
    floor.bring(kept + clips.faulty(held))
    for example in clips.healthy(held):
        floor.vouch(floor.hear(example.machine, example))
    # Each goes live in turn, so that no one lucky seed is the rival of them all.
    _first, *later = (floor.retrain("sound", seed=seed) for seed in range(RUNS + 1))
    return {
        "MIMII, another seed": Counter(run.comparison["finding"] for run in later),
        "MIMII, labels shuffled": _shuffled(later[-1], lambda example: True),
    }


def sensors(data: Path) -> dict[str, Counter[str]]:
    """The healthy labels stay right, so only the faults' names can give the candidate away."""
    from benchmarks.floor import Floor

    floor = Floor()
    floor.bring(folders.scan(data / "hydraulic"), "rig")
    found = _shuffled(floor.retrain("sensors"), lambda example: example.labels != (NORMAL,))
    return {"hydraulic rig, faults' names shuffled": found}


def _shuffled(run: Any, chosen: Callable[[Example], bool]) -> Counter[str]:
    from feedback import comparison, datasets

    dataset, found = datasets.freeze(run), Counter[str]()
    examples = datasets.examples(dataset.learned)
    for seed in range(RUNS):
        rng, mixed = np.random.default_rng(seed), [e for e in examples if not chosen(e)]
        for machine in sorted({example.machine for example in examples}):
            mixed += _mixed([e for e in examples if e.machine == machine and chosen(e)], rng)
        candidate = model.fit(mixed, kind=run.kind, costs=dataset.costs, types=dataset.types)
        found[comparison.compare(candidate, dataset, run.machines.all())["finding"]] += 1
    return found


def _mixed(examples: Sequence[Example], rng: np.random.Generator) -> list[Example]:
    others = [examples[place] for place in rng.permutation(len(examples))]
    return [replace(own, labels=other.labels) for own, other in zip(examples, others, strict=True)]
