"""What the plots of a comparison show, small enough to keep with it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import calibration, metrics

from ml_core.decision import THRESHOLD
from ml_core.evaluation.cases import SIDES, Case, Names, Outcome

MOST_POINTS = 200
CHANCE_BINS = 5


def of(cases: Sequence[Case]) -> dict[str, Any]:
    """By side. Curves need both faults and health, and are missing without them."""
    return {
        side: _of_side([(case, getattr(case, side)) for case in cases]) for side in SIDES if cases
    }


def _of_side(pairs: Sequence[tuple[Case, Outcome]]) -> dict[str, Any]:
    confused: Counter[tuple[Names, Names]] = Counter()
    for case, outcome in pairs:
        confused.update({(case.classes, said): n for said, n in outcome.verdicts.items()})
    found = {"confusion": [[*pair, count] for pair, count in sorted(confused.items())]}
    faulty = np.concatenate([np.full(len(said.scores), case.faulty) for case, said in pairs])
    if faulty.all() or not faulty.any():
        return found
    scores = np.concatenate([outcome.scores for _case, outcome in pairs])
    flagged = scores > THRESHOLD
    false_share, recall, _cuts = metrics.roc_curve(faulty, scores)
    precision, recalls, _cuts = metrics.precision_recall_curve(faulty, scores)
    happened, chances = calibration.calibration_curve(
        [case.faulty for case, _outcome in pairs],
        [outcome.chance for _case, outcome in pairs],
        n_bins=CHANCE_BINS,
    )
    caught = float(flagged[faulty].mean())
    return found | {
        "roc": {
            **_points(false_share, recall),
            "area": float(metrics.roc_auc_score(faulty, scores)),
            "at": [float(flagged[~faulty].mean()), caught],
        },
        "precision_recall": {
            **_points(recalls, precision),
            "area": float(metrics.average_precision_score(faulty, scores)),
            "at": [caught, float(faulty[flagged].mean()) if flagged.any() else 1.0],
        },
        "calibration": _points(chances, happened),
    }


def _points(x: np.ndarray, y: np.ndarray) -> dict[str, list[float]]:
    kept = np.linspace(0, len(x) - 1, min(len(x), MOST_POINTS)).round().astype(int)
    return {"x": x[kept].round(4).tolist(), "y": y[kept].round(4).tolist()}
