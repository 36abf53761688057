"""95% intervals over episodes, and whether two models differ by more than the luck of the draw."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

LEVEL = 0.05
RESAMPLES, AT_ONCE = 2000, 200
FEWEST_FOR_T = 6  # episodes that differ. Shapiro-Wilk finds almost any fewer normal
MOST_FOR_SHAPIRO = 5000  # past that, scipy does not vouch for its p


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None = None  # None where the episodes are too few, or too alike, to say
    high: float | None = None


@dataclass(frozen=True)
class Change(Estimate):
    """The candidate's mean less the live version's, on the same episodes."""

    test: str = ""  # "t" or "permutation"
    p: float = 1.0
    sign: int = 0  # of the change if both the interval and the test show one, and else 0


def mean(values: np.ndarray) -> Estimate:
    """By the bootstrap."""
    if np.ptp(values) == 0:
        return Estimate(float(values[0]))
    found = stats.bootstrap(
        [values],
        np.mean,
        n_resamples=RESAMPLES,
        batch=AT_ONCE,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return Estimate(float(values.mean()), *map(float, found.confidence_interval))


def share(hits: np.ndarray) -> Estimate:
    """By Wilson's interval: a bootstrap would be sure of five hits out of five."""
    found = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    return Estimate(float(hits.mean()), *map(float, found))


def rate(count: int, exposure: float) -> Estimate:
    """Of events that come at random, by the exact Poisson interval."""
    low = stats.gamma.ppf(LEVEL / 2, count) if count else 0.0
    high = stats.gamma.ppf(1 - LEVEL / 2, count + 1)
    return Estimate(count / exposure, float(low / exposure), float(high / exposure))


def change(live: np.ndarray, candidate: np.ndarray) -> Change:
    """A paired t-test where Shapiro-Wilk finds the differences normal, else their signs permuted.

    The bootstrap alone calls four lucky episodes a sure gain, so the test must agree with it.
    """
    differences = candidate - live
    found, differing = mean(differences), differences[differences != 0]
    if len(differing) < 2:
        return Change(found.value, found.low, found.high)
    if len(differing) >= FEWEST_FOR_T and _is_normal(differences):
        test, p = "t", stats.ttest_rel(candidate, live).pvalue
    else:
        permuted = stats.permutation_test(
            [differing],
            np.mean,
            permutation_type="samples",
            n_resamples=RESAMPLES,
            batch=AT_ONCE,
            rng=np.random.default_rng(0),
        )
        test, p = "permutation", permuted.pvalue
    straddles = found.low is not None and found.high is not None and found.low <= 0 <= found.high
    sign = int(np.sign(found.value)) if p < LEVEL and not straddles else 0
    return Change(found.value, found.low, found.high, test, float(p), sign)


def _is_normal(values: np.ndarray) -> bool:
    sample = values[:MOST_FOR_SHAPIRO]
    return len(np.unique(sample)) > 2 and stats.shapiro(sample).pvalue >= LEVEL
