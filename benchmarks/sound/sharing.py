"""The names that a machine with no fault labels borrows from the others of its type."""

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.sound import clips
from benchmarks.sound.changes import altered, gain, hiss, knocks, tone
from ml_core import decision
from ml_core.costs import Costs
from ml_core.detector import Job
from ml_core.examples import Example
from ml_core.sound import sharing
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import hear
from ml_core.sound.likeness import spectra_of
from ml_core.sound.reading import windows
from ml_core.sound.training_set import gather

TAUGHT = {"tone near 4 kHz": tone(3960, 4040), "knocks": knocks(), "white noise": hiss(6)}
NEVER_MET = {
    "never met: tone near 2.5 kHz": tone(2470, 2530),
    "never met: gain of +12 dB": gain(12),
}
CLIPS_TAUGHT = 3
OUTCOMES = ("named", "wrong name", "unknown", "normal")


def run(data: Path) -> None:
    _print("Real faults, labelled on the two other machines", _real(data))
    _print("Planted sounds, taught on one other machine", _planted(data))


def _real(data: Path) -> dict[str, Counter[str]]:
    examples = clips.mimii(data)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for machine, machine_type in clips.types(examples).items():
        held_back = [e for e in clips.faulty(examples) if e.machine == machine]
        kin = [e for e in examples if e.machine.startswith(machine_type) and e not in held_back]
        outcomes[machine_type].update(map(_borrower(kin), held_back))
    return outcomes


def _planted(data: Path) -> dict[str, Counter[str]]:
    rng = np.random.default_rng(0)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for fold, (others, test) in enumerate(clips.mimii_folds(data)):
        training = clips.healthy(others)
        teachers = list(clips.types(training))[fold % 3 :: 3]  # each type has three machines
        with ExitStack() as files:
            for teacher in teachers:
                sources = [e for e in training if e.machine == teacher][:CLIPS_TAUGHT]
                training += [
                    replace(files.enter_context(altered(e, change, rng)), labels=(name,))
                    for name, change in TAUGHT.items()
                    for e in sources
                ]
            judge = _borrower(training)
        test = [example for example in test if example.machine not in teachers]
        for name, change in (TAUGHT | NEVER_MET).items():
            for example in clips.healthy(test):
                with altered(example, change, rng) as changed:
                    outcomes[name][judge(replace(changed, labels=(name,)))] += 1
        outcomes["never met: the real faults"].update(map(judge, clips.faulty(test)))
    return outcomes


def _borrower(training: list[Example]) -> Callable[[Example], str]:
    """Machines without labels do not use the network, so none is trained."""
    job = Job(types=clips.types(training))
    data = gather(training, job)
    baseline = Baseline.fit(data, job)
    loans = sharing.lend(data, baseline, job)

    def judge(example: Example) -> str:
        window, machine = next(windows(example.source)), example.machine
        batch = hear(window).batch(0)
        classes = loans[machine].classes(
            spectra_of(batch, baseline.machines[machine].references[0])
        )
        evidence = replace(baseline.score(machine, batch), classes=classes)
        (found,) = decision.decide(evidence, Costs(), [window.span])
        if not found.faults:
            return found.verdict
        return "named" if found.faults == example.labels else "wrong name"

    return judge


def _print(title: str, outcomes: dict[str, Counter[str]]) -> None:
    rows = [[name, *(found[each] for each in OUTCOMES)] for name, found in outcomes.items()]
    report.table(title, ["clips", *OUTCOMES], rows)
