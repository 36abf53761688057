"""Detection from healthy clips alone."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import report, spread
from benchmarks.sound import clips, plain
from ml_core import decision, model
from ml_core.examples import Example

Fit = Callable[[list[Example]], Callable[[Example], float]]  # a score above 1 is flagged


def run(data: Path) -> None:
    rows = {}
    for name, fit in (("Harken", _harken), ("nearest neighbour", _nearest)):
        rows[name] = _folds(data, fit) | (_slider(data, fit) if clips.is_sample(data) else {})
    lines = ([name, *row.values()] for name, row in rows.items())
    report.table("From healthy clips alone", ["", *rows["Harken"]], lines)


def _folds(data: Path, fit: Fit) -> dict[str, str]:
    faulty = clips.faulty(clips.mimii(data))
    aucs, by_fold, false_flags, catches = defaultdict(list), [], [], []
    for training, test in clips.mimii_folds(data):
        score = fit(clips.healthy(training))
        by_fold.append([])
        for machine, kind in clips.types(clips.healthy(test)).items():
            good = [score(e) for e in clips.healthy(test) if e.machine == machine]
            if bad := [score(e) for e in faulty if e.machine == machine]:
                by_fold[-1].append(roc_auc_score([0] * len(good) + [1] * len(bad), good + bad))
                aucs[kind].append(by_fold[-1][-1])
            false_flags += [each > 1 for each in good]
            catches += [each > 1 for each in bad]
    return {
        "AUC": spread.said([np.mean(fold) for fold in by_fold]),
        **{kind: f"{np.mean(each):.3f}" for kind, each in sorted(aucs.items())},
        "healthy flagged": report.share(false_flags),
        "faults caught": report.share(catches),
    }


def _slider(data: Path, fit: Fit) -> dict[str, str]:
    training, healthy, faulty = clips.slider(data)
    score = fit(training)
    return {
        "DCASE healthy flagged": report.share([score(example) > 1 for example in healthy]),
        "DCASE faults caught": report.share([score(example) > 1 for example in faulty]),
    }


def _harken(training: list[Example]) -> Callable[[Example], float]:
    fitted = model.fit(training)
    return lambda example: (clips.predict(fitted, example).score or 0) / decision.THRESHOLD


def _nearest(training: list[Example]) -> Callable[[Example], float]:
    return plain.NearestNeighbour(training).score
