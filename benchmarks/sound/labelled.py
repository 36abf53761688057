"""Detection with labels, and what each part of the classifier adds."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.sound import clips
from ml_core import model
from ml_core.costs import Costs
from ml_core.examples import NORMAL, Example
from ml_core.sound.baseline import Baseline
from ml_core.sound.classifier import Classifier
from ml_core.sound.features import hear
from ml_core.sound.reading import windows


def run(data: Path) -> None:
    print_table("With labels", *cross_validate(data, "auto", "auto"))


def cross_validate(
    data: Path, method: str, device: str
) -> tuple[dict[str, list[bool]], list[bool]]:
    flags: dict[str, list[bool]] = defaultdict(list)
    truth = []
    for training, test in clips.mimii_folds(data):
        types = clips.types(training)
        fitted = model.fit(training, method=method, costs=Costs(1), types=types, device=device)
        baseline = replace(fitted, detector=Baseline(fitted.detector.machines))
        for example in test:
            truth.append(example.labels != (NORMAL,))
            flags["Harken, miss cost 1"].append(clips.flags(fitted, example))
            flags["Harken, miss cost 10"].append(clips.flags(fitted.priced(Costs(10)), example))
            flags["its faults named"].append(bool(clips.predict(fitted, example).faults))
            flags["its baseline alone"].append(clips.flags(baseline, example))
            flags["its network alone"].append(_network_flags(fitted, example))
    return flags, truth


def print_table(title: str, flags: dict[str, list[bool]], truth: list[bool]) -> None:
    bad = np.array(truth)
    rows = [
        [name, f"{np.mean(found == bad):.3f}", report.share(found[~bad]), report.share(found[bad])]
        for name, found in zip(flags, map(np.array, flags.values()), strict=True)
    ]
    report.table(title, ["", "accuracy", "healthy flagged", "faults caught"], rows)


def _network_flags(fitted: model.Model, example: Example) -> bool:
    classifier = fitted.detector
    assert isinstance(classifier, Classifier)
    batch = hear(next(windows(example.source))).batch(classifier.mel_rows(example.machine))
    return bool(classifier.logits(example.machine, batch)[0, 1:].max() > 0)
