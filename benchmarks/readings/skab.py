"""Detection from healthy readings alone, on SKAB's water-pump rig."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.covariance import LedoitWolf

from benchmarks import report
from benchmarks.readings.outliers import PEERS
from benchmarks.timing import one_thread
from ml_core import model, registry
from ml_core.examples import NORMAL, Example
from ml_core.results import FLAGGED
from ml_core.tables.files import TableFile
from ml_core.tables.table import US, Table, merge

TRAINING_ROWS, LIVE_TRAINING_ROWS = 400, 2000
LABELS = ("anomaly", "changepoint")
TEMPERATURES, RISE = ("Temperature", "Thermocouple"), 15  # °C
BLANK_SEEDS = range(3)

Flagger = Callable[[Table], np.ndarray]  # whether each row is flagged


class Run(NamedTuple):
    readings: Table
    faulty: np.ndarray  # (row,)


def run(data: Path) -> None:
    runs = [_run(path) for path in sorted((data / "skab").glob("*/*.csv"))]
    (healthy,) = (each.readings for each in runs if not each.faulty.any())
    runs = [each for each in runs if each.faulty.any()]
    methods = {
        name: partial(harken, method=name)
        for name in registry.DETECTORS["sensors"]
        if not registry.detector("sensors", name).LEARNS_LABELS
    }
    methods |= {name: partial(_pyod, build) for name, build in PEERS.items()}
    rows = []
    with one_thread():
        for name, fit in (methods | {"smoothed Mahalanobis": _mahalanobis}).items():
            flaggers = [fit(each.readings.take(slice(TRAINING_ROWS))) for each in runs]
            gappy = [_blanked(each, seed) for seed in BLANK_SEEDS for each in runs]
            live = fit(healthy.take(slice(LIVE_TRAINING_ROWS)))
            rest = healthy.take(slice(LIVE_TRAINING_ROWS, None))
            rises = [*_rises(live, rest)]
            for flag, each in zip(flaggers, runs, strict=True):
                rises += _rises(flag, each.readings.take(_healthy_rest(each)))
            started = time.process_time()
            flags = live(rest)
            speed = len(rest) / (time.process_time() - started)
            rows.append(
                [
                    name,
                    *_pooled(flaggers, runs),
                    *_pooled([fit(e.readings.take(slice(TRAINING_ROWS))) for e in gappy], gappy),
                    report.share(flags.tolist()),
                    f"{np.isfinite(rises).sum()} of {len(rises)}",
                    f"{np.median(rises):.1f}, {max(rises):.1f}",
                    speed,
                ]
            )
    rows = [[*row[:-1], f"{row[-1] / rows[-1][-1]:.2f}x"] for row in rows]
    header = ["", "F1", "false alarms", "F1, half blank", "false alarms", "long healthy run"]
    report.table("SKAB", [*header, "rises caught", "by °C: median, worst", "speed"], rows)


def read(path: Path, **options: Any) -> Table:
    return merge(TableFile(path, **options).tables())


def harken(*training: Table, method: str = "auto") -> Flagger:
    """Each row takes the last verdict that ended by then."""
    examples = [Example(str(n), each, "", (NORMAL,), str(n)) for n, each in enumerate(training)]
    fitted = model.fit(examples, kind="sensors", method=method, device="cpu")

    def flag(table: Table) -> np.ndarray:
        predictions = list(fitted.predict("", table))
        flags = np.array([False, *(each.verdict in FLAGGED for each in predictions)])
        return flags[np.searchsorted([p.end for p in predictions], table.times_us / US, "right")]

    return flag


def _mahalanobis(training: Table) -> Flagger:
    """Flagged past 1.5 times the 99th percentile of training."""
    smoothed = _smoother(training)
    covariance = LedoitWolf().fit(smoothed(training))
    limit = 1.5**2 * np.quantile(covariance.mahalanobis(smoothed(training)), 0.99)
    return lambda table: covariance.mahalanobis(smoothed(table)) > limit


def _pyod(build: Callable[[int], Any], training: Table) -> Flagger:
    """Flagged at half as far again from the median of training as its 99th percentile is.

    PyOD's own threshold flags a tenth of the very rows that it learned from.
    """
    smoothed = _smoother(training)
    detector = build(0).fit(smoothed(training))
    middle, high = np.quantile(detector.decision_scores_, [0.5, 0.99])
    return lambda table: detector.decision_function(smoothed(table)) > high + (high - middle) / 2


def _smoother(training: Table) -> Callable[[Table], np.ndarray]:
    """To the mean of ten rows, standardised."""
    centre, spread = np.nanmean(training.values, axis=0), np.nanstd(training.values, axis=0)

    def smoothed(table: Table) -> np.ndarray:
        frame = (pd.DataFrame(table.values) - centre) / spread
        return frame.rolling(10, min_periods=1).mean().ffill().fillna(0).to_numpy()

    return smoothed


def _run(path: Path) -> Run:
    table = read(path)
    channels = tuple(name for name in table.channels if name not in LABELS)
    readings = replace(table, channels=channels, values=table.columns(channels))
    return Run(readings, table.columns(LABELS)[:, 0] == 1)


def _blanked(run: Run, seed: int) -> Run:
    values = run.readings.values
    blank = np.random.default_rng([seed, len(values)]).random(values.shape) < 0.5
    return Run(replace(run.readings, values=np.where(blank, np.nan, values)), run.faulty)


def _pooled(flaggers: list[Flagger], runs: list[Run]) -> tuple[str, str]:
    later = slice(TRAINING_ROWS, None)
    pairs = zip(flaggers, runs, strict=True)
    flags = np.concatenate([flag(each.readings.take(later)) for flag, each in pairs])
    faulty = np.concatenate([each.faulty[later] for each in runs])
    f1 = 2 * (flags & faulty).sum() / (flags.sum() + faulty.sum())
    return f"{f1:.3f}", report.share(flags[~faulty].tolist())


def _healthy_rest(run: Run) -> slice:
    """The rows between training and the fault, or else those after it."""
    first, last = np.flatnonzero(run.faulty)[[0, -1]]
    return slice(TRAINING_ROWS, first) if first > TRAINING_ROWS + 60 else slice(last + 1, None)


def _rises(flag: Flagger, table: Table) -> Iterator[float]:
    """For each temperature, the rise from which on every row is flagged; infinite if none."""
    rise = np.linspace(0, RISE, len(table))
    for name in TEMPERATURES:
        values = table.values + np.outer(rise, np.equal(table.channels, name))
        last_missed = np.flatnonzero(~flag(replace(table, values=values))).max(initial=-1)
        yield np.append(rise, np.inf)[last_missed + 1]
