"""Intervals and tests over repeated runs."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

LEVEL = 0.05

Runs = Sequence[float] | np.ndarray


def interval(runs: Runs) -> tuple[float, float]:
    """The mean, and half of its 95% interval by Student's t."""
    return float(np.mean(runs)), float(stats.sem(runs) * stats.t.ppf(1 - LEVEL / 2, len(runs) - 1))


def said(runs: Runs, sign: str = "") -> str:
    return "{:{sign}.3f} ± {:.3f}".format(*interval(runs), sign=sign)


def extent(runs: Runs) -> str:
    """For runs too few to give an interval."""
    low, high = f"{min(runs):.3f}", f"{max(runs):.3f}"
    return low if low == high else f"{np.mean(runs):.3f} ({low} to {high})"


def paired(before: Runs, after: Runs) -> str:
    """The gain with its interval, and the p of the paired t-test."""
    gains = np.subtract(after, before)
    if not np.ptp(gains):
        return f"{gains[0]:+.3f} in each"
    return f"{said(gains, '+')}, p {stats.ttest_rel(after, before).pvalue:.1g}"


def unpaired(before: np.ndarray, after: np.ndarray) -> list[str]:
    """The p of Shapiro-Wilk for each, of the F-test, and of the t-test that the F-test picks."""
    ratio = stats.f(len(after) - 1, len(before) - 1).cdf(after.var(ddof=1) / before.var(ddof=1))
    equal = 2 * min(ratio, 1 - ratio)
    apart = stats.ttest_ind(after, before, equal_var=equal > LEVEL).pvalue
    return [
        ", ".join(f"{stats.shapiro(each).pvalue:.2g}" for each in (before, after)),
        f"{equal:.2g}",
        f"{apart:.1g} ({'Student' if equal > LEVEL else 'Welch'})",
    ]
