"""What class weights, calibration and costs save, when a fault is rare in training."""

from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.readings import faults
from benchmarks.readings.faults import Split, predict
from benchmarks.timing import one_thread
from ml_core import model
from ml_core.costs import Costs
from ml_core.examples import RESERVED
from ml_core.stage import Variant

MISS_COST, IMBALANCE = 10, 10


def run(data: Path) -> None:
    """Each of the rig's faults is made rare in turn, and tested on a fold of its own."""
    splits = list(faults.hydraulic(data))
    names = sorted({label for e in splits[0].training for label in e.labels} - RESERVED)
    rows, totals = [], np.zeros(3)
    with one_thread():
        for fault, split in zip(names, splits, strict=False):
            split = _with_rare(fault, split)
            plain, weighted = split.fit(variant=Variant.PLAIN), split.fit(MISS_COST)
            models = plain, weighted.priced(Costs(1)), weighted
            errors = np.array([_errors(each, fault, split) for each in models])
            costs = errors @ [MISS_COST, 1]
            totals += costs
            cells = [f"{c:.1f} ({m:.1f}, {f:.1f})" for c, (m, f) in zip(costs, errors, strict=True)]
            rows.append([fault, *cells, ""])
    rows.append(["all", *(f"{each:.1f}" for each in totals), f"{1 - totals[2] / totals[0]:.0%}"])
    header = ["rare fault", "unweighted, cut at 0.5", "weighted, even odds", "by cost", "saved"]
    report.table(f"Cost (misses, false names) in runs, at a miss cost of {MISS_COST}", header, rows)


def _with_rare(fault: str, split: Split) -> Split:
    having = [example for example in split.training if fault in example.labels]
    rest = [example for example in split.training if fault not in example.labels]
    kept = np.random.default_rng(0).permutation(len(having))[: round(len(rest) / IMBALANCE)]
    return split._replace(training=rest + [having[index] for index in kept])


def _errors(fitted: model.Model, fault: str, split: Split) -> tuple[float, float]:
    """Misses and false names. Each run counts as one, shared among its windows."""
    named = np.array([np.mean([fault in p.faults for p in predict(fitted, e)]) for e in split.test])
    has = np.array([fault in example.labels for example in split.test])
    return float((1 - named[has]).sum()), float(named[~has].sum())
