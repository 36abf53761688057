"""Whether the gate stops a bad candidate, and whether it mistakes luck for a gain."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import report, scratch
from benchmarks.sound import clips
from benchmarks.timing import one_thread
from ml_core import model
from ml_core.evaluation.finding import Finding
from ml_core.evaluation.wording import heading
from ml_core.examples import Example

RUNS = 20


def run(data: Path) -> None:
    """Each core has an installation of its own, and a share of the seeds."""
    shares = np.array_split(range(RUNS), min(os.cpu_count() or 1, RUNS // 2))

    def share(seeds: np.ndarray) -> dict[str, Counter[str]]:
        with tempfile.TemporaryDirectory() as folder:
            return scratch.call(Path(folder), "benchmarks.answers.gate:sound", data, seeds.tolist())

    with ThreadPoolExecutor(len(shares)) as pool:
        found = list(pool.map(share, shares))
    rows = [
        [name, *(sum(each[name][finding] for each in found) for finding in Finding)]
        for name in found[0]
    ]
    report.table(f"{RUNS} candidates each", ["", *map(heading, Finding)], rows)


@one_thread()
def sound(data: Path, seeds: list[int]) -> dict[str, Counter[str]]:
    """The first fold's healthy clips come as approved spot checks, which are always held out."""
    from benchmarks.answers.floor import Floor

    floor, (kept, held) = Floor(), next(clips.mimii_folds(data))
    floor.bring(kept + clips.faulty(held))
    for example in clips.healthy(held):
        floor.vouch(floor.hear(example.machine, example))
    # Each goes live in turn, so that no one lucky seed is the rival of them all.
    _first, *later = (floor.retrain("sound", seed=seed) for seed in [RUNS + seeds[0], *seeds])
    return {
        "MIMII, another seed": Counter(run.comparison["finding"] for run in later),
        "MIMII, labels shuffled": _shuffled(later[-1], seeds),
    }


def _shuffled(run: Any, seeds: list[int]) -> Counter[str]:
    from feedback.versions import comparison, datasets

    dataset, found = datasets.freeze(run), Counter[str]()
    examples = datasets.examples(dataset.learned)
    for seed in seeds:
        rng, mixed = np.random.default_rng(seed), []
        for machine in sorted({example.machine for example in examples}):
            mixed += _mixed([e for e in examples if e.machine == machine], rng)
        candidate = model.fit(mixed, kind=run.kind, costs=dataset.costs, types=dataset.types)
        found[comparison.compare(candidate, dataset, run.machines.all())["finding"]] += 1
    return found


def _mixed(examples: Sequence[Example], rng: np.random.Generator) -> list[Example]:
    others = [examples[place] for place in rng.permutation(len(examples))]
    return [replace(own, labels=other.labels) for own, other in zip(examples, others, strict=True)]
