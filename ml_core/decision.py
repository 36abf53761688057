"""From evidence and costs to a score and a verdict, for every method alike."""

import math
from collections.abc import Sequence

import numpy as np

from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.examples import DISTURBANCE, RESERVED, Span
from ml_core.results import Prediction, Verdict

THRESHOLD = 1.0
CLEAR = 2.0  # times the baseline's limit
LOG_ODDS_PER_STEP = 2.0
FAULT_RATE = 0.003  # the share of clips in service that we take to be faulty
# Whatever the costs: a few episodes cannot vouch for smaller chances, nor a crew for more alarms.
LEAST_TO_FLAG, LEAST_TO_NAME = -np.log(100), -np.log(20)  # log odds
MAX_FLAGGED = 0.05  # of healthy windows


def scores(evidence: Evidence, costs: Costs) -> np.ndarray:
    """(window,): 0 for the usual, THRESHOLD at the limit, and about 1 more for each doubling.

    A classifier can only raise a score, so that no label makes a machine deaf to a new fault.
    """
    worst = np.maximum(evidence.deviation, 0).astype(np.float64) / min(costs.limit, CLEAR)
    for name, log_odds in evidence.odds.items():
        regret = (log_odds - _limit(evidence, costs.of(name))) / LOG_ODDS_PER_STEP
        worst = np.maximum(worst, np.logaddexp2(0, regret))
    return np.log2(1 + worst)


def deviation_of(score: float, costs: Costs) -> float:
    """The deviation that gets that score. It is the most that a window so scored can have had."""
    return float(2**score - 1) * min(costs.limit, CLEAR)


def _limit(evidence: Evidence, miss_cost: float) -> float:
    """The log odds at which p x miss cost = (1 - p) x 1, unless too many healthy windows pass it.

    Faults are far commoner among examples than in service. There, flagging more healthy windows
    than FAULT_RATE x miss cost would cost more than missing every fault. Even odds always flag.
    """
    by_cost = max(-float(np.log(miss_cost)), LEAST_TO_FLAG)
    if not len(evidence.healthy_odds):
        return by_cost
    share = min(FAULT_RATE * miss_cost, MAX_FLAGGED) * evidence.commoner
    ordered = np.sort(evidence.healthy_odds)  # np.quantile takes as long as a network does
    affordable = ordered[math.ceil((len(ordered) - 1) * (1 - share))]
    return max(by_cost, min(float(affordable), 0))


def decide(
    evidence: Evidence,
    costs: Costs,
    spans: Sequence[Span],
    problems: Sequence[str] = (),
    states: Sequence[str] = (),
) -> list[Prediction]:
    """One for each window. Problems and operating states, if given, are by window too."""
    predictions, clears = [], (evidence.deviation > CLEAR).tolist()
    for index, score in enumerate(scores(evidence, costs).tolist()):
        faults: tuple[str, ...] = ()
        flagged, disturbance, chances = score > THRESHOLD, False, {}
        if flagged and evidence.classes:
            odds = {name: log_odds[index] for name, log_odds in evidence.classes.items()}
            faults = _named(odds, costs, clears[index])
            # Calling a fault a disturbance delays its alarm, so no cost makes that easier.
            disturbance = not faults and bool(odds.get(DISTURBANCE, 0) > 0)
            chances = {name: chance(odds[name]) for name in faults}
        predictions.append(
            Prediction(
                *spans[index],
                verdict=verdict(flagged, faults),
                score=score,
                threshold=THRESHOLD,
                faults=faults,
                clear=clears[index],
                disturbance=disturbance,
                problem=problems[index] if problems else "",
                state=states[index] if states else "",
                chances=chances,
                evidence=(evidence, index),
            )
        )
    return predictions


def chance(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))


def verdict(flagged: bool, faults: tuple[str, ...]) -> Verdict:
    return Verdict.FAULT if faults else Verdict.UNKNOWN if flagged else Verdict.NORMAL


def _named(odds: dict[str, float], costs: Costs, clear: bool) -> tuple[str, ...]:
    """A clear deviation is not missed for want of a name, so no cost puts an unlikely one on it."""
    names = odds.keys() - RESERVED
    if clear and not any(odds[name] > 0 for name in names):
        return ()
    return tuple(sorted(n for n in names if odds[n] > max(-np.log(costs.of(n)), LEAST_TO_NAME)))
