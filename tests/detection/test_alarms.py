"""The state machine of an alarm, as people and time drive it."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from detection import alarms, maintenance, silences, status
from detection.models import Alarm
from feedback.models import Label, Review
from feedback.reviewing import closing, reviews
from ml_core.errors import Refusal
from plant.errors import Conflict


@pytest.fixture
def operator(people):
    return people["operator"]


def test_one_flagged_photo_opens_an_alarm_and_good_ones_end_it(shift):
    assert shift.hear("..x", kind="photo").state == "active"
    assert shift.hear("." * 5, apart=10, kind="photo").state == "returned"


@pytest.mark.parametrize(("letters", "kind"), [("x", "photo"), ("xx", "sound")])
def test_an_old_alarm_on_a_part_swallows_no_later_fault(shift, operator, letters, kind):
    old = shift.hear("X", kind="photo")
    alarms.acknowledge(old, by=operator)
    shift.wait(days=1)
    new = shift.hear(letters, kind=kind)
    assert (new != old, new.kind, new.seen_at) == (True, kind, None)


def test_a_fault_of_the_machine_is_news_on_an_alarm_about_a_part(shift):
    shift.hear("X", kind="photo")
    shift.hear("xxx")
    assert shift.hear("X", kind="photo").alerts == 2


@pytest.mark.parametrize("apart", [1, 10])
def test_a_fault_that_flickers_about_its_threshold_is_one_alert(shift, apart):
    alarm = shift.hear("".join(random.Random(0).choices("x~", k=120)), apart=apart)
    assert (shift.machine.alarms.count(), alarm.alerts, alarm.state) == (1, 1, "active")


def test_steady_running_just_under_the_threshold_does_end_an_alarm(shift):
    assert shift.hear("xx" + "~" * 14, apart=10).state == "returned"


def test_a_shelved_alarm_leaves_the_queue_for_two_hours(shift, operator):
    alarms.shelve(shift.hear("xx"), by=operator, reason="The fitter comes at noon.")
    shift.wait(minutes=119)
    assert not Alarm.objects.queued().exists()
    assert shift.wait(minutes=1) in Alarm.objects.queued().unseen()


@pytest.mark.parametrize(
    "wrong", [{"reason": " "}, {"hours": 12.1}, {"hours": 0}, {"hours": float("nan")}]
)
def test_shelving_needs_a_reason_and_an_end_within_twelve_hours(shift, operator, wrong):
    with pytest.raises(Refusal):
        alarms.shelve(shift.hear("xx"), by=operator, **{"reason": "Known.", **wrong})


@pytest.mark.parametrize(("letters", "back"), [("xxx", False), ("XXX", True), ("ff", True)])
def test_a_worsening_takes_an_alarm_off_the_shelf(shift, operator, letters, back):
    alarms.shelve(shift.hear("xx"), by=operator, reason="Known.")
    assert (shift.hear(letters) in Alarm.objects.queued().unseen()) == back


@pytest.mark.parametrize(
    ("act", "more"),
    [
        (alarms.acknowledge, {}),
        (alarms.shelve, {"reason": "-"}),
        (alarms.close, {"note": "-"}),
        (alarms.assign, {"to": None}),
    ],
)
def test_no_one_dismisses_a_worsening_that_they_have_not_seen(shift, operator, act, more):
    seen = shift.hear("xx").alerts
    with pytest.raises(Conflict):
        act(shift.hear("XXX"), by=operator, alerts=seen, **more)


def test_taking_an_alarm_acknowledges_it_but_being_given_one_does_not(shift, people, operator):
    alarms.assign(shift.hear("xx"), by=people["supervisor"], to=operator)
    assert (shift.alarm.assignee, shift.alarm.seen_at) == (operator, None)
    alarms.assign(shift.alarm, by=people["admin"], to=people["admin"])
    assert shift.alarm.seen_by == people["admin"]


@pytest.fixture
def window(shift, operator):
    def window(**length):
        return maintenance.plan(
            shift.machine, by=operator, reason="Belt.", end=shift.later(**length)
        )

    return window


def test_maintenance_raises_nothing_and_its_noise_has_no_say_afterwards(shift, window):
    window(minutes=10)
    assert shift.hear("XXX__XXX.") is None
    assert shift.hear(".x") is None
    assert shift.hear("x").evidence.count() == 2


def test_what_is_still_abnormal_when_maintenance_ends_alarms_at_once(shift, window, operator):
    under_way = window(hours=1)
    assert shift.hear("..xxx") is None
    maintenance.end(under_way, by=operator)
    assert shift.alarm in Alarm.objects.unseen()


@pytest.mark.parametrize(
    ("during", "then", "alerts"), [("xx", "", 2), ("..", ".", 1), ("", "xx", 2)]
)
def test_an_open_alarm_rests_in_maintenance_and_alerts_if_it_was_not_mended(
    shift, window, operator, during, then, alerts
):
    alarms.acknowledge(shift.hear("xx"), by=operator)
    window(minutes=10)
    assert shift.hear(during) not in Alarm.objects.queued()
    shift.wait(minutes=10)
    alarm = shift.hear(then)
    assert (alarm.alerts, alarm.seen_at is None, alarm.shelved) == (alerts, alerts > 1, False)


def test_a_feed_that_stops_in_maintenance_is_a_problem_only_after_it(shift, window):
    shift.hear("......")
    window(hours=1)
    shift.wait(minutes=30)
    silences.report()
    assert shift.alarm is None
    assert status.of([shift.machine])[0].maintenance
    shift.wait(minutes=30)
    silences.report()
    assert shift.alarm.data_problem


def test_maintenance_acknowledges_nothing(shift, window):
    shift.hear("xx")
    window(hours=2)
    assert shift.hear("." * 5, apart=10) in Alarm.objects.unseen()


def test_windows_that_meet_are_one_and_keep_their_reasons(shift, window, operator):
    first = window(hours=8)
    after = {"by": operator, "reason": "Oil.", "start": first.end}
    with pytest.raises(PermissionDenied):
        maintenance.plan(shift.machine, **after, end=shift.later(hours=13))
    assert (
        maintenance.plan(shift.machine, **after, end=shift.later(hours=9)).reason == "Belt.; Oil."
    )


def test_a_planned_window_waits_for_its_start(shift, operator):
    times = {"start": shift.later(hours=1), "end": shift.later(hours=2)}
    maintenance.plan(shift.machine, by=operator, reason="Belt.", **times)
    assert not shift.hear("xx").shelved
    assert shift.wait(hours=1).shelved


def test_an_operator_cannot_stretch_a_window_past_twelve_hours(shift, window):
    window(hours=8)
    shift.wait(hours=7)
    assert window(hours=5) == shift.machine.maintenance.get()
    with pytest.raises(PermissionDenied):
        window(hours=6)


def steps(shift, people):
    operator, supervisor = people["operator"], people["supervisor"]

    def answer(decision):
        return lambda a: reviews.submit(a, by=operator, decision=decision, reason="Wet.")

    def decide(service, by):
        return lambda a: [service(review, by=by, note="-") for review in a.reviews.all()[:1]]

    return [
        lambda a: alarms.acknowledge(a, by=operator),
        lambda a: alarms.assign(a, by=operator, to=operator),
        lambda a: alarms.shelve(a, by=operator, reason="Known.", hours=1),
        lambda a: alarms.unshelve(a, by=operator),
        lambda a: closing.close(a, by=operator, note="-", cause="fault"),
        lambda a: closing.close(a, by=operator, note="-", cause="nothing"),
        lambda a: maintenance.plan(a.machine, by=operator, reason="-", end=shift.later(minutes=30)),
        lambda a: [maintenance.end(w, by=operator) for w in a.machine.maintenance.all()],
        answer("confirm"),
        answer("override"),
        decide(reviews.approve, supervisor),
        decide(reviews.send_back, supervisor),
        decide(reviews.withdraw, supervisor),
        decide(reviews.reinstate, supervisor),
        decide(reviews.take_back, operator),
        lambda a: shift.wait(minutes=40),
        lambda a: shift.hear("xx"),
        lambda a: shift.hear("XX"),
        lambda a: shift.hear("__"),
        lambda a: shift.hear("...", apart=20),
    ]


@settings(
    derandomize=True,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(choices=st.lists(st.integers(0, 19), min_size=6, max_size=14))
def test_any_order_of_events_keeps_the_rules(shift, people, choices):
    with transaction.atomic():
        shift.hear("xx")
        for choice in choices:
            before = {alarm.id: alarm for alarm in Alarm.objects.all()}
            with suppress(Refusal):
                steps(shift, people)[choice](shift.alarm)
            for alarm in Alarm.objects.all():
                check(alarm, before.get(alarm.id), shift.now)

        shift.wait(hours=13)  # whatever was done, nothing stays hidden
        assert set(Alarm.objects.active()) <= set(Alarm.objects.queued())
        shift.hear("XXX")
        assert Alarm.objects.queued().active().filter(data_problem=False).count() == 1
        transaction.set_rollback(True)


def check(alarm, before, now):
    if alarm.shelved:
        assert alarm.state == "active"
        assert alarm not in Alarm.objects.unseen()
        assert now < alarm.shelved_until <= now + timedelta(hours=12)
    assert alarm.ended_at or not alarm.closed_at
    accepted = alarm.reviews.filter(state=Review.State.ACCEPTED).first()
    labels = Label.objects.accepted().filter(review__alarm=alarm)
    assert [label.review for label in labels] == [accepted] * bool(accepted)
    assert alarm.confirmed == bool(accepted and accepted.says_fault)
    if before:
        order = Alarm.State.values.index
        assert order(alarm.state) >= order(before.state)
        assert alarm.first_seen_at == (before.first_seen_at or alarm.first_seen_at)
        if alarm.alerts > before.alerts:
            assert alarm.seen_at is None
