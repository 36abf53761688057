"""Who is told of what, and how often."""

import random
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from detection import alarms
from detection.models import Alarm
from detection.models.notifications import Notification
from detection.notifications import news, recipients
from feedback.reviewing import overdue, reviews
from ml_core.results import Verdict
from plant import audit
from plant.models import Action
from tests.detection.test_watching import WINDOWS

HIGH = Alarm.Priority.HIGH


def events(web):
    return [message["event"] for message in web.got]


def test_a_fault_that_flickers_for_a_thousand_windows_is_told_once(
    add, hear, tick, web, monkeypatch
):
    monkeypatch.setitem(WINDOWS, ".", {"verdict": Verdict.NORMAL, "score": 0.97})
    monkeypatch.setitem(WINDOWS, "x", {"verdict": Verdict.UNKNOWN, "score": 1.03})
    add()
    letters = "xx" + "".join(random.Random(0).choices("x.", k=998))
    for start in range(0, 1000, 50):
        [alarm] = hear(letters[start : start + 50], as_one=True, apart=9)
        tick(minutes=9)
    assert alarm.state == "active"
    assert events(web) == ["raised"]


def test_each_worsening_is_told_once_with_what_worsened(add, hear, tick, web):
    add()
    for letters in ("xxx", "fff", "fff"):
        hear(letters)
        tick()
    assert events(web) == ["raised", "worsened"]
    assert "Worsened: leak" in web.got[1]["message"]


def test_the_database_itself_allows_one_of_each(add, trouble, tick):
    add(), trouble(), tick()
    copy = Notification.objects.get()
    copy.id = None
    with pytest.raises(IntegrityError), transaction.atomic():
        copy.save()


def test_recipients_hear_of_their_own_areas_and_priorities(add, trouble, tick):
    add("all"), add("hall", areas=["Hall"]), add("high", lowest_priority=HIGH)
    add("boss", escalations_only=True), add("strays", areas=[""])
    recipients.pause(add("away"), by=None)
    trouble("a", area="Hall", clear=False), trouble("b", area="Yard"), trouble("c", clear=False)
    tick()
    told = Notification.objects.values_list("recipient__name", "alarm__machine__name")
    assert sorted(map(" ".join, told)) == [
        *("all a", "all b", "all c", "hall a", "high b", "strays c")
    ]


def test_a_priority_that_rises_reaches_only_those_who_had_not_heard(add, trouble, tick, people):
    add("all"), add("high", lowest_priority=HIGH)
    alarm = trouble(clear=False)
    tick()
    alarms.acknowledge(alarm, by=people["operator"])
    alarm.trigger.clear = True
    alarms.reprioritise(alarm, [alarm.trigger])
    tick()
    told = [(n.recipient.name, n.event, n.facts["priority"]) for n in Notification.objects.all()]
    assert told == [("high", "raised", "high"), ("all", "raised", "medium")]


def test_a_data_problem_is_told_once_it_has_lasted(add, machine, tick, web):
    add(lowest_priority=HIGH), add("faults only", data_problems=False)
    alarms.report_data_problem(machine, "sound", "silent", timezone.now())
    brief = alarms.report_data_problem(machine, "sensors", "stuck", timezone.now())
    tick(minutes=9)
    assert not web.got
    alarms.return_to_normal(brief, timezone.now())
    tick(minutes=1), tick(hours=1)
    assert [message["title"] for message in web.got] == ["Data problem: fan-1, silent"]


@pytest.mark.parametrize("owed_first", [False, True])
@pytest.mark.parametrize("how", ["shelf", "maintenance"])
def test_what_is_silenced_is_told_only_when_it_comes_back(
    add, trouble, tick, web, people, how, owed_first
):
    add()
    alarm, now, by = trouble(clear=False), timezone.now(), people["operator"]
    if owed_first:
        news.announce(alarm.id)
    if how == "shelf":
        alarms.shelve(alarm, by=by, reason="known", hours=1)
    else:
        alarm.machine.maintenance.create(start=now, end=now + timedelta(hours=1), by=by)
    tick(minutes=30)
    assert not web.got
    tick(minutes=31), alarms.expire_shelves(), tick(), tick()
    assert events(web) == ["raised"]


def test_a_high_alarm_escalates_once_each_time_it_waits_unseen(add, trouble, tick, web, people):
    add(escalations_only=True), add("elsewhere", areas=["Yard"])
    alarm, seen = trouble(), trouble("seen")
    trouble("medium", clear=False)
    alarms.acknowledge(seen, by=people["operator"])
    tick(minutes=14)
    assert not web.got
    tick(minutes=1), tick(hours=3)
    assert events(web) == ["escalated"]
    alarms.acknowledge(alarm, by=people["operator"])
    alarms.report_stop(alarm)
    tick(minutes=14)
    assert len(web.got) == 1
    tick(minutes=1)
    assert len({message["id"] for message in web.got}) == 2
    assert audit.history_of(alarm).filter(action=Action.ESCALATED).count() == 2


def test_an_escalation_that_is_overtaken_is_not_sent(add, trouble, tick, web, people):
    add(escalations_only=True)
    alarm, web.status = trouble(), 503
    tick(minutes=15)
    alarms.acknowledge(alarm, by=people["operator"])
    web.status = 200
    tick(minutes=1)
    assert not web.got
    assert Notification.objects.get().state == "dropped"


def test_an_override_escalates_once_after_72_hours(add, hear, tick, later, web, people):
    add(escalations_only=True)
    [alarm] = hear("xx")
    reviews.submit(
        alarm, by=people["operator"], decision="override", cause="disturbance", reason="washdown"
    )
    for hours, count in ((71, 0), (1, 1), (100, 1)):
        later(hours=hours), overdue.escalate(), tick()
        assert events(web) == ["override_overdue"] * count
    assert "An override by operator has waited 72 hours" in web.got[0]["message"]
