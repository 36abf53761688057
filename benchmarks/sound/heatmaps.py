"""How fast, exact, repeatable and well aimed the explanations are."""

from functools import partial
from pathlib import Path

import numpy as np
import shap
import torch

from benchmarks import report
from benchmarks.sound import clips, published
from benchmarks.sound.changes import Change, altered, knocks, tone
from benchmarks.timing import one_thread, seconds
from ml_core import model
from ml_core.examples import Example
from ml_core.results import Explanation


def run(data: Path) -> None:
    training, test = next(clips.mimii_folds(data))
    rng = np.random.default_rng(0)
    model.warm_up(explain=True, device="cpu")
    recipe = published.Recipe()
    images = torch.stack([published.image(each.source) for each in clips.healthy(training)[:20]])
    rows = []
    for name, examples in (("baseline", clips.healthy(training)), ("classifier", training)):
        fitted = model.fit(examples, device="cpu")
        explain = partial(_explain, fitted)
        with one_thread():
            # Half before and half after, so that both meet the same load.
            times = [seconds(explain, example) for example in test[::2]]
            theirs = seconds(shap.GradientExplainer(recipe, images).shap_values, images[:1])
            times += [seconds(explain, example) for example in test[1::2]]
        pairs = [(explain(example), explain(example, seed=1)) for example in test]
        healthy = clips.healthy(test)
        rows.append(
            [
                name,
                f"{np.median(times):.2f}",
                f"{theirs:.1f}",
                f"{theirs / np.median(times):.0f}x",
                f"{max(_error(first) for first, _ in pairs):.0e}",
                f"{min(np.corrcoef(a.values.flat, b.values.flat)[0, 1] for a, b in pairs):.3f}",
                report.share([_finds_tone(fitted, example, rng) for example in healthy]),
                report.share([_finds_knock(fitted, example, rng) for example in healthy]),
            ]
        )
    header = ["", "median s", "GradientExplainer s", "speed", "worst error of the sum"]
    header += ["lowest correlation of seeds", "tone found", "knock found"]
    report.table("Heatmaps, one thread", header, rows)


def _explain(fitted: model.Model, example: Example, seed: int = 0) -> Explanation:
    return fitted.explain(example.machine, example.source, seed=seed)


def _error(found: Explanation) -> float:
    return abs(found.base + found.values.sum() - found.output) / found.output


def _planted(
    fitted: model.Model, example: Example, change: Change, rng: np.random.Generator
) -> Explanation:
    with altered(example, change, rng) as changed:
        return _explain(fitted, changed)


def _finds_tone(fitted: model.Model, example: Example, rng: np.random.Generator) -> bool:
    """Whether the band with the most blame is within a third of an octave of the tone."""
    hz = np.exp(rng.uniform(np.log(800), np.log(7500)))
    found = _planted(fitted, example, tone(hz, hz), rng)
    return abs(np.log2(found.rows[found.values.sum(axis=1).argmax()] / hz)) <= 1 / 3


def _finds_knock(fitted: model.Model, example: Example, rng: np.random.Generator) -> bool:
    """Whether the column with the most blame holds a single knock, 30 dB above the clip."""
    second = rng.uniform(0.2, 9.8)
    found = _planted(fitted, example, knocks(30, at=second), rng)
    return abs(found.columns[found.values.sum(axis=0).argmax()] - second) <= 0.6
