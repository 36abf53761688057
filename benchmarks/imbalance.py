"""The study of Jeong et al. 2021: what a class weight is worth at three imbalances."""

from pathlib import Path

import numpy as np
import torch
from scipy import stats

from benchmarks import report, tiles
from ml_core import devices
from ml_core.detector import Job
from ml_core.photos import backbone, training, weights
from ml_core.photos.training import Lessons, Preset

RATIOS, RUNS, LEVEL = (5, 10, 20), 20, 0.05
SET_UPS = {"vgg16": training.PUBLISHED, weights.DEFAULT: training.BY_PATCH}


def run(data: Path) -> None:
    photos = tiles.load(data)
    for name, preset in SET_UPS.items():
        network = backbone.load(name, devices.resolve("auto"))
        each = (
            torch.tensor(photos.seen(n, network)["features"]) for n in range(len(photos.examples))
        )
        if not preset.by_patch:  # the head would take the mean itself, in every run
            each = (patches.float().mean(dim=0, keepdim=True) for patches in each)
        dtype = network.dtype if preset.by_patch else torch.float32
        features = torch.stack([patches.to(network.device, dtype) for patches in each])
        rows = []
        for ratio in RATIOS:
            plain, weighted = (
                np.array([_rates(photos, features, preset, ratio, weight, n) for n in range(RUNS)])
                for weight in (1, ratio)
            )
            tests = compare(plain[:, 0], weighted[:, 0])
            rows.append([f"1:{ratio}", _summary(plain), _summary(weighted), *tests])
        header = ["", "no weight: F1 (caught, false alarms)", "weighted", "gain, 95% interval"]
        report.table(
            f"The head alone on {name}, cut at 0.5, {RUNS} runs each",
            [*header, "paired p", "Shapiro-Wilk p", "F-test p", "t-test p"],
            rows,
        )


def _rates(
    photos: tiles.Tiles, features: torch.Tensor, preset: Preset, ratio: int, weight: int, run: int
) -> tuple[float, float, float]:
    """Photos are drawn as often as they occur, so that the weight is all that differs."""
    fold, shares = run % tiles.FOLDS, np.zeros(len(features))
    shares[photos.training(fold, run, ratio)] = 1
    hints = np.zeros(features.shape[:2], np.float32)
    lessons = Lessons(features, hints, np.column_stack([~photos.faulty, photos.faulty]), shares)
    head = training.train(lessons, np.array([1, weight]), preset, Job(seed=run))
    tested = np.flatnonzero(photos.folds == fold)
    cells = np.array([head.cells(features[n].float().cpu().numpy(), hints[n]) for n in tested])
    return tiles.rates(head.logits(cells)[:, 1] > 0, photos.faulty[tested])


def _summary(runs: np.ndarray) -> str:
    f1, caught, false = runs.mean(axis=0)
    return f"{f1:.3f} ± {runs[:, 0].std(ddof=1):.3f} ({caught:.1%}, {false:.1%})"


def compare(before: np.ndarray, after: np.ndarray) -> list[str]:
    """Runs pair up by their fold, draw and seed. The F-test picks Student's test or Welch's."""
    paired = stats.ttest_rel(after, before)
    low, high = paired.confidence_interval(1 - LEVEL)
    spread = stats.f(len(after) - 1, len(before) - 1).cdf(after.var(ddof=1) / before.var(ddof=1))
    equal = 2 * min(spread, 1 - spread)
    apart = stats.ttest_ind(after, before, equal_var=equal > LEVEL).pvalue
    return [
        f"{np.mean(after - before):+.3f}, {low:+.3f} to {high:+.3f}",
        f"{paired.pvalue:.1g}",
        ", ".join(f"{stats.shapiro(each).pvalue:.2g}" for each in (before, after)),
        f"{equal:.2g}",
        f"{apart:.1g} ({'Student' if equal > LEVEL else 'Welch'})",
    ]
