import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ml_core.costs import Costs
from ml_core.decision import THRESHOLD, decide, scores
from ml_core.detector import Evidence
from ml_core.results import FLAGGED, Verdict


def judge(deviation, miss_cost=10.0, **classes):
    odds = {name: np.array([value]) for name, value in classes.items()}
    return decide(Evidence(np.array([deviation]), odds, odds), Costs(miss_cost), [(0, 10)])[0]


@given(st.floats(-5, 1e6), st.floats(-100, 100), st.floats(1e-3, 1e3))
def test_flagged_means_above_the_threshold(deviation, log_odds, miss_cost):
    found = judge(deviation, miss_cost, leak=log_odds)
    assert math.isfinite(found.score)
    assert (found.verdict in FLAGGED) == (found.score > found.threshold)
    assert found.score >= judge(deviation).score


@pytest.mark.parametrize("miss_cost", [0.5, 1, 10])
def test_a_fault_is_reported_when_missing_it_is_expected_to_cost_more(miss_cost):
    even = -math.log(miss_cost)
    assert judge(0, miss_cost, leak=even + 0.01).faults == ("leak",)
    assert judge(0, miss_cost, leak=even - 0.01).verdict == Verdict.NORMAL


def test_no_classifier_or_cost_makes_a_clear_deviation_normal():
    found = judge(2.5, miss_cost=1e-3, leak=-50)
    assert (found.verdict, found.clear) == (Verdict.UNKNOWN, True)
    assert not judge(1.5).clear


def test_every_likely_fault_is_named():
    assert judge(3, rub=4, leak=2, knock=-9).faults == ("leak", "rub")


def test_background_is_flagged_without_a_name():
    found = judge(0, background=3)
    assert (found.verdict, found.faults) == (Verdict.UNKNOWN, ())


def test_a_disturbance_must_be_likely_and_come_with_no_fault():
    assert judge(3, disturbance=3).disturbance
    assert judge(3, disturbance=3).faults == ()
    assert not judge(3, disturbance=-1).disturbance
    assert not judge(3, disturbance=3, leak=3).disturbance


@pytest.mark.parametrize(("miss_cost", "share"), [(1, 0.003), (10, 0.03), (50, 0.05)])
def test_a_miss_cost_flags_no_more_healthy_windows_than_it_can_pay_for(miss_cost, share):
    healthy = np.linspace(-4, 0.012, 1000)
    evidence = Evidence(np.zeros(1000), {"leak": healthy}, {}, healthy)
    assert np.mean(scores(evidence, Costs(miss_cost)) > THRESHOLD) == pytest.approx(
        share, abs=0.002
    )


def test_no_cost_puts_an_unlikely_name_on_a_clear_deviation():
    assert judge(3, 1e6, leak=-0.5).verdict == Verdict.UNKNOWN
    assert judge(3, 1e6, leak=1, rub=-2, knock=-4).faults == ("leak", "rub")


def test_no_cost_flags_a_chance_below_one_in_a_hundred():
    assert judge(0, 1e6, leak=-4.5).verdict == Verdict.UNKNOWN
    assert judge(0, 1e6, leak=-4.7).verdict == Verdict.NORMAL


@pytest.mark.parametrize(("commoner", "share"), [(1, 0.03), (2, 0.06)])
def test_commoner_faults_pay_for_more_false_alarms(commoner, share):
    odds = np.linspace(-3, -1, 1000)
    evidence = Evidence(np.zeros(1000), {"leak": odds}, healthy_odds=odds, commoner=commoner)
    assert np.mean(scores(evidence, Costs()) > 1) == pytest.approx(share, abs=0.002)
