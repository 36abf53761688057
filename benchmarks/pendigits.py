"""The HMM with missing observations, on pen strokes: one discrete model for each digit."""

from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

from benchmarks import report, timing
from ml_core.sensors.hmm import DiscreteHmm, Topology

DIRECTIONS = 16
STATES = 16
MISSING = (0, 0.2, 0.4, 0.5, 0.7)
RUN = 4  # codes in one gap, where gaps come in runs
TIMED_ITERATIONS = 10


def run(data: Path) -> None:
    training, test = (
        np.loadtxt(data / "pendigits" / name, int, delimiter=",", skiprows=1)
        for name in ("train.csv", "test.csv")
    )
    cases: list[tuple[Topology, int]] = [("left-right", 1), ("left-right", RUN), ("ergodic", 1)]
    report.table(
        f"Pen digits: accuracy with {STATES} states, by the share of codes missing",
        ["topology", "gaps", *(f"{share:.0%}" for share in MISSING)],
        (
            [
                topology,
                "scattered" if gap == 1 else f"runs of {gap}",
                *(f"{_accuracy(training, test, topology, share, gap):.3f}" for share in MISSING),
            ]
            for topology, gap in cases
        ),
    )
    _speed(training)


def _accuracy(
    training: np.ndarray, test: np.ndarray, topology: Topology, missing: float, gap: int
) -> float:
    random = np.random.default_rng(0)

    def strokes(rows: np.ndarray) -> np.ndarray:
        codes = rows[:, 1:]
        lost = random.random((len(codes), codes.shape[1] // gap)) < missing
        return np.where(lost.repeat(gap, axis=1), np.nan, codes)

    known, asked = strokes(training), strokes(test)
    models = [
        DiscreteHmm.fit(known[training[:, 0] == d], STATES, symbols=DIRECTIONS, topology=topology)
        for d in range(10)
    ]
    answers = np.argmax([model.log_likelihood(asked) for model in models], axis=0)
    return float(np.mean(answers == test[:, 0]))


def _speed(training: np.ndarray) -> None:
    """All start from the same models, and take turns, so that a busy computer slows them alike."""
    rounds = []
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
