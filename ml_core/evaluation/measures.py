"""The figures of a comparison. Each is a mean over the episodes that have a say in it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ml_core.evaluation import intervals
from ml_core.evaluation.cases import SIDES, Case, Outcome
from ml_core.evaluation.trials import WEEK_S
from ml_core.examples import DISTURBANCE, NORMAL

Figures = dict[str, Any]  # JSON


@dataclass(frozen=True)
class Measure:
    name: str
    among: Callable[[Case], bool]
    value: Callable[[Case, Outcome], float]
    counts: bool = True  # whether each episode is a hit or not
    fault: str = ""

    def values(self, cases: Sequence[Case]) -> np.ndarray:
        """(side, episode)"""
        chosen = list(filter(self.among, cases))
        rows = [[self.value(case, getattr(case, side)) for case in chosen] for side in SIDES]
        return np.array(rows, float)


COST = Measure(
    "cost",
    lambda case: True,
    lambda case, said: case.is_wrong(said) * (case.miss_cost if case.faulty else 1),
    counts=False,
)
CAUGHT = Measure("caught", lambda case: case.faulty, lambda case, said: said.pages)
NAMED = Measure(
    "named",
    lambda case: bool(case.faults) and not case.novel,
    lambda case, said: said.faults == case.faults,
)
REJECTED = Measure(
    "rejected", lambda case: case.novel, lambda case, said: said.pages and not said.faults
)
FALSE_ALARMS = Measure("false_alarms", lambda case: case.classes == (NORMAL,), Case.is_wrong)
DISTURBED = Measure("disturbed", lambda case: case.classes == (DISTURBANCE,), Case.is_wrong)
BRIER = Measure(
    "brier", lambda case: True, lambda case, said: (said.chance - case.faulty) ** 2, counts=False
)
COUNTS = (CAUGHT, NAMED, REJECTED, FALSE_ALARMS, DISTURBED)


def estimated(cases: Sequence[Case]) -> list[Figures]:
    """Every measure, with its intervals and its test."""
    found = []
    for measure in (COST, *COUNTS, BRIER, *_by_fault(cases)):
        if (values := measure.values(cases)).size:
            estimate = intervals.share if measure.counts else intervals.mean
            sides = {side: asdict(estimate(row)) for side, row in zip(SIDES, values, strict=True)}
            change = asdict(intervals.change(*values))
            found.append({**_heading(measure, values), **sides, "change": change})
    return found


def counted(cases: Sequence[Case]) -> list[Figures]:
    """With no intervals: episodes that a model has learned say nothing of those to come."""
    return [
        _heading(measure, values)
        | {side: {"value": float(row.mean())} for side, row in zip(SIDES, values, strict=True)}
        for measure in COUNTS
        if (values := measure.values(cases)).size
    ]


def per_week(false_alarms: Sequence[int], running_s: Sequence[float]) -> list[Figures]:
    """On one machine, from each side's count over its running time on all of them."""
    if not all(running_s):
        return []
    sides = {
        side: asdict(intervals.rate(count, seconds / WEEK_S))
        for side, count, seconds in zip(SIDES, false_alarms, running_s, strict=True)
    }
    return [{"name": "per_week", "running_s": min(running_s), **sides}]


def flagged(counts: Sequence[int], windows: int) -> list[Figures]:
    """Neighbouring windows are near copies, so this has no interval."""
    if not windows:
        return []
    sides = {side: {"value": count / windows} for side, count in zip(SIDES, counts, strict=True)}
    return [{"name": "flagged", "episodes": windows, "counts": True, **sides}]


def _heading(measure: Measure, values: np.ndarray) -> Figures:
    heading = {"name": measure.name, "episodes": values.shape[1], "counts": measure.counts}
    return heading | ({"fault": measure.fault} if measure.fault else {})


def _by_fault(cases: Sequence[Case]) -> Iterator[Measure]:
    """None where every fault is the same one, since they would repeat the totals."""
    if len({case.classes for case in cases if case.faulty}) > 1:
        for fault in sorted({fault for case in cases for fault in case.faults}):
            yield from _of_fault(fault)


def _of_fault(fault: str) -> tuple[Measure, Measure]:
    def has(case: Case) -> bool:
        return fault in case.faults

    return (
        Measure("caught", has, CAUGHT.value, fault=fault),
        Measure("named", has, lambda case, said: fault in said.faults, fault=fault),
    )
