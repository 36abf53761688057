"""Costs and sensitivity: tried on the past, then in force at once."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from detection import costs
from detection.models import Alarm
from feedback.replaying import proposals, replays
from feedback.reviewing import reviews
from ml_core import decision
from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.errors import Refusal
from ml_core.evaluation.trials import WEEK_S, Trial
from plant import faults, readings
from plant.models import AuditEntry
from tests.readings import ago, pump


def windows(deviations, leak=None):
    odds = {} if leak is None else {"leak": np.array(leak, float)}
    evidence = Evidence(np.array(deviations, float), odds, odds)
    return decision.decide(evidence, Costs(), [(0, 1)] * len(deviations))


def trial(deviations, apart_s=600, doubts=(), faults=()):
    return Trial.of(
        [(i * apart_s, w) for i, w in enumerate(windows(deviations))], doubts, faults, "sound"
    )


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.sampled_from([0.2, 0.2, 1.5]), min_size=4, max_size=40))
def test_a_trial_counts_alarms_by_the_rules_of_an_episode(deviations):
    alarms, last = 0, -math.inf
    for now, deviation in enumerate(deviations):
        if deviation > 1 and 1.5 in deviations[max(now - 2, 0) : now]:
            alarms += now - last > 3  # half an hour of normal ones between
            last = now
    tried = trial(deviations)
    assert tried.effect(Costs()).alarms_per_week * tried.running_s / WEEK_S == pytest.approx(alarms)


def test_an_alarm_on_a_known_fault_is_not_false():
    effect = trial(([1.5] * 2 + [0] * 8) * 2, doubts=[(5000, 7000)]).effect(Costs())
    assert effect.alarms_per_week == 2 * effect.false_per_week > 0


def test_a_higher_cost_catches_a_less_likely_fault():
    tried = trial([0, 0], faults=[windows([0, 0], [-1, -1]), windows([0, 0], [3, 3])])
    assert [tried.effect(Costs(miss)).caught for miss in (0.01, 1, 10)] == [0, 1, 2]
    assert tried.effect(Costs(1, {"leak": 10})).caught == 2


@pytest.mark.parametrize(("rate", "limit"), [(0.1, 1.55), (1.1, 1.25), (2.1, 0.85), (9, 0.7)])
def test_a_rate_becomes_the_lowest_limit_that_keeps_to_it(rate, limit):
    week = np.zeros(1009)
    week[100:103], week[400:403], week[700:703] = 0.82, 1.22, 1.52
    assert trial(week).limit_for(rate, Costs()) == limit


def week_of(usual, **spells):
    week = np.full(1009, usual)
    for place, deviation in spells.items():
        week[int(place[1:]) :][:3] = deviation
    return week


def test_an_alarm_that_no_limit_stops_does_not_raise_the_limit():
    assert trial(week_of(0.3, _100=3.0)).limit_for(0.5, Costs()) == 1


def test_no_limit_is_chosen_that_would_flag_it_all_the_time():
    assert trial(week_of(0.82)).limit_for(20, Costs()) == 0.85


def test_a_machine_full_of_unanswered_alarms_is_not_made_more_sensitive():
    week = week_of(0.3, **{f"_{50 * n}": 1.5 for n in range(1, 11)})
    doubts = [(600 * 50 * n - 1, 600 * (50 * n + 3)) for n in range(1, 11)]
    assert trial(week, doubts=doubts).limit_for(2, Costs()) == 1


def test_two_blips_far_apart_catch_no_fault():
    assert trial([0, 0], faults=[windows([1.1, 0, 0, 0, 1.1])]).effect(Costs()).caught == 0


def test_clips_hours_apart_count_by_the_clock_and_alarm_alone_if_clear():
    effect = trial([0, 0, 0, 3] * 21 + [0], apart_s=7200).effect(Costs())
    assert effect.alarms_per_week == pytest.approx(21)


def test_a_machine_that_has_hardly_run_adds_nothing_to_the_weekly_figures():
    def line(tried):
        effect = tried.effect(Costs())
        return proposals.Line(None, tried.running_s, effect, effect, 1)

    brief = line(trial([3, 3], apart_s=1, faults=[windows([3, 3])]))
    total = proposals.Proposal(None, [brief, line(trial(week_of(0, _100=3)))], [], False).after
    assert (total.alarms_per_week, total.caught) == (pytest.approx(1), 1)
    assert not proposals.Proposal(None, [brief], [], False).has_rates


def test_a_short_history_never_lowers_the_limit():
    assert trial([0.1] * 50).limit_for(1, Costs()) == 1


def test_no_sensitivity_hides_a_clear_deviation():
    evidence = Evidence(np.array([2.1]))
    assert decision.scores(evidence, Costs(limit=50)) > decision.THRESHOLD


def test_criticality_puts_the_queue_in_a_new_order_at_once(sensed, feed, bring, work, people):
    other = bring(pump(ago(86_400), 600), "normal", machine="fan-2").machines[0]
    work()
    feed(60, fault="imbalance")
    readings.receive(other, pump(ago(120), 60, fault="imbalance"))
    work()
    assert [alarm.machine for alarm in Alarm.objects.by_urgency()] == [other, sensed]
    new = replace(costs.sheet(), criticality={sensed.id: 3, other.id: 0.1})
    costs.save(new, by=people["supervisor"])
    ranked = [(a.machine, a.priority, a.expected_cost) for a in Alarm.objects.by_urgency()]
    assert ranked == [(sensed, 3, pytest.approx(27)), (other, 1, pytest.approx(0.9))]
    assert "criticality of fan-1: 1 → 3" in AuditEntry.objects.first().detail


def test_a_former_name_has_the_cost_of_its_fault(machine):
    old, new = faults.named(["a", "b"])
    old.replaced_by, new.miss_cost = new, 80
    old.save()
    new.save()
    priced = replace(costs.sheet(), false_alarm=2).of(machine.id)
    assert [priced.of(name) for name in ("a", "b", "c", "background")] == [40, 40, 5, 40]


def test_costs_far_out_of_proportion_are_refused(machine):
    with pytest.raises(Refusal, match="within 10,000 times"):
        proposals.propose(costs.sheet(), replace(costs.sheet(), miss=1e9))


def test_a_sensitivity_is_shown_first_and_then_moves_the_scores(client, sensed, feed, work, people):
    client.force_login(people["supervisor"], "django.contrib.auth.backends.ModelBackend")
    deployment = sensed.deployments.get()
    typed = {"false_alarm": 1, "miss": 10, f"rate-{deployment.id}": 5000}
    assert 'name="save"' not in client.post("/faults/costs/", {"false_alarm": 1, "miss": 2}).text
    assert "no healthy running replayed yet" in client.post("/faults/costs/", typed).text
    feed(120, fault="imbalance")
    reviews.submit(sensed.alarms.get(), by=people["operator"], decision="confirm")
    assert replays.ask_for() == 1
    work()
    assert replays.ask_for() == 0

    page = client.post("/faults/costs/", typed).text
    assert "Its limit becomes 0.70 times" in page
    assert "1 of 1 past faults caught" in page
    token = re.search(r'name="save" value="(\w+)"', page)[1]
    client.post("/faults/costs/", typed | {"miss": 11, "save": token})
    assert sensed.deployments.get().limit == 1

    before = sensed.predictions.first()
    client.post("/faults/costs/", typed | {"save": token})
    feed(60, fault="imbalance")
    work()
    after = sensed.predictions.first()
    assert (before.pricing.costs.limit, after.pricing.costs.limit) == (1, 0.7)
    assert 2**after.score - 1 == pytest.approx((2**before.score - 1) / 0.7, rel=0.15)
