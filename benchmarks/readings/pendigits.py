"""The HMM with missing observations, on pen strokes: one discrete model for each digit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import plots, report
from ml_core.sensors.hmm import DiscreteHmm, Topology

DIRECTIONS, DIGITS = 16, 10
STATES, OTHER_STATES = 16, (3, 5, 7, 12, 16, 24)
MISSING = (0, 0.2, 0.4, 0.5, 0.7)
GAPS = {"scattered": 1, "in runs of 4": 4}
SEEDS = range(3)  # of the gaps, and of an ergodic model's start

Strokes = list[np.ndarray] | np.ndarray


def _kept(strokes: np.ndarray) -> Strokes:
    return strokes


def _dropped(strokes: np.ndarray) -> Strokes:
    """A stroke with nothing left keeps one missing code, which favours no digit."""
    return [row[seen] if (seen := ~np.isnan(row)).any() else row[:1] for row in strokes]


def _held(strokes: np.ndarray) -> Strokes:
    return pd.DataFrame(strokes).ffill(axis=1).bfill(axis=1).to_numpy()


def _commonest(strokes: np.ndarray) -> Strokes:
    return np.nan_to_num(strokes, nan=np.bincount(strokes[strokes >= 0].astype(int)).argmax())


HANDLINGS = {
    "kept as missing": _kept,
    "dropped": _dropped,
    "filled with the last code": _held,
    "filled with the commonest": _commonest,
}


@dataclass(frozen=True)
class Setting:
    taught_missing: float
    gap: int = 1
    states: int = STATES
    topology: Topology = "left-right"
    handle: Callable[[np.ndarray], Strokes] = _kept


def run(data: Path) -> None:
    accuracy, shares = partial(_accuracy, data), [f"{share:.0%}" for share in MISSING]
    tables = {
        "Scattered gaps, by the share missing in training (down) and in testing (across)": (
            shares,
            {
                name: [accuracy(Setting(taught), asked) for asked in MISSING]
                for name, taught in zip(shares, MISSING, strict=True)
            },
        ),
        "By the number of states, with scattered gaps in both": (
            list(map(str, OTHER_STATES)),
            {
                f"{topology}, {share:.0%} missing": [
                    accuracy(Setting(share, 1, states, topology), share) for states in OTHER_STATES
                ]
                for topology in ("left-right", "ergodic")
                for share in (0, 0.5)
            },
        ),
    }
    handled = {
        gaps: {
            name: {100 * share: accuracy(_handling(share, gap, handle), share) for share in MISSING}
            for name, handle in HANDLINGS.items()
        }
        for gaps, gap in GAPS.items()
    }
    tables["By what is done with a gap, and the share missing in both"] = (
        shares,
        {
            f"{gaps}, {name}": list(curve.values())
            for gaps, curves in handled.items()
            for name, curve in curves.items()
        },
    )
    for title, (header, rows) in tables.items():
        stray = max(abs(runs - runs.mean()).max() for row in rows.values() for runs in row)
        report.table(
            f"{title}. Each of {len(SEEDS)} seeds is within {stray:.3f} of their mean accuracy",
            ["", *header],
            ([name, *(f"{runs.mean():.3f}" for runs in row)] for name, row in rows.items()),
        )
    panels = {f"Gaps {gaps}": curves for gaps, curves in handled.items()}
    plots.curves("hmm", "Accuracy against the share missing", panels, "% missing", "accuracy")


@cache
def load(data: Path, name: str) -> np.ndarray:
    """(stroke, 1 + step): the digit, and then its codes."""
    return np.loadtxt(data / "pendigits" / name, int, delimiter=",", skiprows=1)


def _handling(share: float, gap: int, handle: Callable[[np.ndarray], Strokes]) -> Setting:
    return Setting(share, gap, handle=handle) if share else Setting(0)


@cache
def _accuracy(data: Path, setting: Setting, asked_missing: float) -> np.ndarray:
    """(seed,)"""
    test, found = load(data, "test.csv"), []
    for seed in SEEDS:
        asked = setting.handle(_gappy(test, asked_missing, setting.gap, seed))
        fits = [model.log_likelihood(asked) for model in _models(data, setting, seed)]
        found.append(np.mean(np.argmax(fits, axis=0) == test[:, 0]))
    return np.array(found)


@cache
def _models(data: Path, setting: Setting, seed: int) -> list[DiscreteHmm]:
    training = load(data, "train.csv")
    strokes = setting.handle(_gappy(training, setting.taught_missing, setting.gap, seed))
    return [
        DiscreteHmm.fit(
            [strokes[place] for place in np.flatnonzero(training[:, 0] == digit)],
            setting.states,
            symbols=DIRECTIONS,
            topology=setting.topology,
            seed=seed,
        )
        for digit in range(DIGITS)
    ]


def _gappy(rows: np.ndarray, missing: float, gap: int, seed: int) -> np.ndarray:
    codes, random = rows[:, 1:], np.random.default_rng([seed, len(rows)])
    lost = random.random((len(codes), codes.shape[1] // gap)) < missing
    return np.where(lost.repeat(gap, axis=1), np.nan, codes)
