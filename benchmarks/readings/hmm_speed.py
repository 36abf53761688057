"""Fitting the HMM, against hmmlearn."""

from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from benchmarks import report, timing
from benchmarks.readings.pendigits import DIRECTIONS, STATES, load
from ml_core.sensors.hmm import DiscreteHmm

TIMED_ITERATIONS = 10


def run(data: Path) -> None:
    """All start from the same models, and take turns, so that a busy computer slows them alike."""
    training, rounds = load(data, "train.csv"), []
    with timing.one_thread():
        for _ in range(3):
            spent = np.zeros(3)
            for digit in range(10):
                strokes = training[training[:, 0] == digit, 1:]
                start = _ours(strokes, iterations=0)
                spent += [
                    timing.seconds(_ours, strokes, TIMED_ITERATIONS),
                    timing.seconds(_theirs, strokes, start, "scaling"),
                    timing.seconds(_theirs, strokes, start, "log"),
                ]
            rounds.append(spent)
    medians = np.median(rounds, axis=0)
    names = ("Harken", "hmmlearn, scaling", "hmmlearn, log")
    report.table(
        f"Fitting ten left-right models for {TIMED_ITERATIONS} iterations on one thread",
        ["", "seconds", "times Harken's"],
        ([n, f"{s:.2f}", f"{s / medians[0]:.1f}"] for n, s in zip(names, medians, strict=True)),
    )


def _ours(strokes: np.ndarray, iterations: int) -> DiscreteHmm:
    return DiscreteHmm.fit(
        strokes,
        STATES,
        symbols=DIRECTIONS,
        topology="left-right",
        iterations=iterations,
        tolerance=0,
    )


def _theirs(strokes: np.ndarray, start: DiscreteHmm, mode: str) -> None:
    model = CategoricalHMM(
        STATES, n_iter=TIMED_ITERATIONS, tol=-np.inf, init_params="", implementation=mode
    )
    model.startprob_, model.transmat_ = start.start, start.transitions
    model.emissionprob_ = start.emissions
    model.fit(strokes.reshape(-1, 1), [strokes.shape[1]] * len(strokes))
