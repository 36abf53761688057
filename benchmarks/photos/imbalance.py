"""The study of Jeong et al. 2021: what a class weight is worth at three imbalances."""

from pathlib import Path

import numpy as np
import torch

from benchmarks import plots, report, spread
from benchmarks.photos import tiles
from ml_core import devices
from ml_core.detector import Job
from ml_core.photos import backbone, training, weights
from ml_core.photos.training import Lessons, Preset

RATIOS, RUNS = (5, 10, 20), 20
SET_UPS = {"vgg16": training.PUBLISHED, weights.DEFAULT: training.BY_PATCH}


def run(data: Path) -> None:
    photos, panels = tiles.load(data), {}
    for name, preset in SET_UPS.items():
        network = backbone.load(name, devices.resolve("auto"))
        each = (
            torch.tensor(photos.seen(n, network)["features"]) for n in range(len(photos.examples))
        )
        if not preset.by_patch:  # the head would take the mean itself, in every run
            each = (patches.float().mean(dim=0, keepdim=True) for patches in each)
        dtype = network.dtype if preset.by_patch else torch.float32
        features = torch.stack([patches.to(network.device, dtype) for patches in each])
        rows, curves = [], {"weighted": {}, "no weight": {}}
        for ratio in RATIOS:
            plain, weighted = (
                np.array([_rates(photos, features, preset, ratio, weight, n) for n in range(RUNS)])
                for weight in (1, ratio)
            )
            curves["no weight"][ratio], curves["weighted"][ratio] = f1 = plain[:, 0], weighted[:, 0]
            tests = [spread.paired(*f1), *spread.unpaired(*f1)]
            rows.append([f"1:{ratio}", _summary(plain), _summary(weighted), *tests])
        header = ["", "no weight: F1 (caught, false alarms)", "weighted", "paired gain"]
        report.table(
            f"The head alone on {name}, cut at 0.5, {RUNS} runs each",
            [*header, "Shapiro-Wilk p", "F-test p", "t-test p"],
            rows,
        )
        panels[name] = curves
    caption = "F1 at each imbalance, with and without the weight"
    plots.curves("imbalance", caption, panels, "good photos for each defect", "F1")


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
    _f1, caught, false = runs.mean(axis=0)
    return f"{spread.said(runs[:, 0])} ({caught:.1%}, {false:.1%})"
