"""Whether a candidate may replace the live version, and all the evidence for that, as JSON."""

from collections.abc import Sequence
from typing import Any

from ml_core.evaluation import curves, intervals, measures
from ml_core.evaluation.cases import Case
from ml_core.evaluation.finding import Finding
from ml_core.evaluation.measures import COST, FALSE_ALARMS, NAMED
from ml_core.holdout import MIN_EPISODES
from ml_core.language import gettext as _


def judge(cases: Sequence[Case]) -> dict[str, Any]:
    cases = [case for case in cases if case.judged]
    held_out = [case for case in cases if case.held_out]
    finding, why = find(cases)
    changed = sorted((c for c in cases if c.live != c.candidate), key=_worst_first)
    return {
        "finding": finding,
        "why": why,
        "measures": measures.estimated(held_out),
        "replayed": measures.counted([case for case in cases if not case.held_out]),
        "curves": curves.of(held_out),
        "changed": [listed(case) for case in changed],
    }


def find(cases: Sequence[Case]) -> tuple[Finding, str]:
    held_out = [case for case in cases if case.held_out]
    if lost := sum(case.lost for case in cases):
        return Finding.WORSE, _("Known faults that it no longer catches: %d.") % lost
    costs = COST.values(held_out)
    if costs[1].sum() > costs[0].sum():
        return Finding.WORSE, _("It makes costlier mistakes on the episodes held out.")
    # What it has learned can only flatter it, so that counts against it but never for it.
    if _naming(cases) < 0:
        return Finding.WORSE, _("It gives fewer faults their right name.")
    faulty = sum(case.faulty for case in held_out)
    counts = {"faulty": faulty, "healthy": sum(map(FALSE_ALARMS.among, held_out))}
    if min(counts.values()) < MIN_EPISODES:
        why = _(
            "It loses no known fault, but a fair test needs %(need)d faulty and %(need)d healthy "
            "episodes that neither has learned from. There are %(faulty)d and %(healthy)d."
        )
        return Finding.UNPROVEN, why % {**counts, "need": MIN_EPISODES}
    if intervals.change(*costs).sign < 0:
        return Finding.BETTER, _("It loses no known fault, and its mistakes clearly cost less.")
    if _naming(held_out) > 0:
        return Finding.BETTER, _("It loses no known fault, and clearly names more of them rightly.")
    return Finding.NO_WORSE, _(
        "It loses no known fault and costs no more. Any gain is small enough to be chance."
    )


def _naming(cases: Sequence[Case]) -> int:
    values = NAMED.values(cases)
    return intervals.change(*values).sign if values.size else 0


def _worst_first(case: Case) -> tuple[bool, ...]:
    """Lost faults, other new mistakes, mistakes that are mended, and then mere changes of name."""
    was, now = case.is_wrong(case.live), case.is_wrong(case.candidate)
    return not case.lost, was or not now, was == now


def listed(case: Case) -> dict[str, Any]:
    return {
        **case.about,
        "classes": case.classes,
        "held_out": case.held_out,
        "lost": case.lost,
        "live": case.live.as_json(),
        "candidate": case.candidate.as_json(),
    }
