"""Detection from healthy clips alone."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import clips, plain, report
from ml_core import decision, model
from ml_core.examples import Example


def run(data: Path) -> None:
    faulty = clips.faulty(clips.mimii(data))
    slider_training, slider_healthy, slider_faulty = clips.slider(data)
    rows = []
    for name, fit in (("Harken", _harken), ("nearest neighbour", _nearest)):
        aucs, false_flags, catches = defaultdict(list), [], []
        for training, test in clips.mimii_folds(data):
            score = fit(clips.healthy(training))
            for machine in sorted({example.machine for example in clips.healthy(test)}):
                good = [score(e) for e in clips.healthy(test) if e.machine == machine]
                bad = [score(e) for e in faulty if e.machine == machine]
                truth = [False] * len(good) + [True] * len(bad)
                aucs[machine.split("/")[0]].append(roc_auc_score(truth, good + bad))
                false_flags += [each > 1 for each in good]
                catches += [each > 1 for each in bad]
        score = fit(slider_training)
        rows.append(
            [
                name,
                f"{np.mean(np.concatenate(list(aucs.values()))):.3f}",
                *(f"{np.mean(each):.3f}" for each in aucs.values()),
                report.share(false_flags),
                report.share(catches),
                report.share([score(example) > 1 for example in slider_healthy]),
                report.share([score(example) > 1 for example in slider_faulty]),
            ]
        )
    header = ["", "AUC", *aucs, "healthy flagged", "faults caught"]
    report.table("Healthy only", [*header, "DCASE healthy flagged", "DCASE faults caught"], rows)


def _harken(training: list[Example]) -> Callable[[Example], float]:
    fitted = model.fit(training)
    return lambda example: (clips.predict(fitted, example).score or 0) / decision.THRESHOLD


def _nearest(training: list[Example]) -> Callable[[Example], float]:
    return plain.NearestNeighbour(training).score
