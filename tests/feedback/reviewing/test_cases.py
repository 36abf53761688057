import pytest

from explain.models import Explanation
from feedback.reviewing import cases, closing, reviews
from plant import machines
from plant.models import Machine

LOGIN = "django.contrib.auth.backends.ModelBackend"
HUM, NEAR_HUM, HISS = {"tone": 1.0}, {"tone": 0.9, "louder": 0.436}, {"louder": 1.0}


@pytest.fixture
def episode(shift, people):
    """An alarm that is over, on a machine of a type, with a signature, and closed unless told."""

    def episode(name, signature, type="fan", closed=True):
        known = Machine.objects.filter(name=name).first()
        shift.machine = known or machines.add(machines.described(name), by=None)
        shift.machine.type = type
        shift.machine.save()
        alarm = shift.hear("xx")
        shift.hear("." * 8, apart=5)
        Explanation.objects.create(
            prediction=alarm.shown,
            record={},
            signature=signature,
            healthy_start_s=0,
            healthy_end_s=1,
        )
        if closed:
            closing.close(alarm, by=people["operator"], note="<b>Greased</b>", repaired=True)
        return alarm

    return episode


def like(alarm):
    return [case.alarm for case in cases.like(alarm)]


def test_this_machines_cases_come_first_and_then_its_types_most_alike(episode):
    near, own = episode("fan-2", NEAR_HUM), episode("fan-1", NEAR_HUM)
    same = episode("fan-3", HUM)
    assert like(episode("fan-1", HUM)) == [own, same, near]


def test_what_is_unlike_unsettled_later_or_of_another_type_is_no_case(episode):
    episode("fan-1", HISS)
    episode("fan-1", HUM, closed=False)
    episode("pump-1", HUM, type="pump")
    alarm = episode("fan-1", HUM)
    episode("fan-1", HUM)
    assert like(alarm) == []


def test_machines_without_a_type_and_alarms_that_blame_nothing_are_not_alike(episode):
    episode("a", HUM, type="")
    episode("b", {}, type="")
    assert like(episode("b", HUM, type="")) == like(episode("b", {}, type="")) == []


def test_only_the_newest_are_compared(episode, monkeypatch):
    monkeypatch.setattr(cases, "MOST_COMPARED", 2)
    past = [episode("fan-1", HUM) for _ in range(3)]
    assert like(episode("fan-1", HUM)) == [past[2], past[1]]


def test_a_case_says_how_it_ended_and_leads_to_its_evidence(episode, people, client):
    past, by = episode("fan-2", HUM, closed=False), people["operator"]
    reviews.submit(past, by=by, decision="confirm", faults=["rub"])
    closing.close(past, by=by, note="<b>Greased</b>", faults=["rub"], repaired=True)
    client.force_login(by, LOGIN)
    part = client.get(f"/alarms/{episode('fan-1', HUM).id}/cases/").text
    for said in ("fan-2", "Confirmed: rub", "Found: rub", "&lt;b&gt;Greased", "Repaired"):
        assert said in part
    assert f'href="/alarms/{past.id}/"' in part


def test_an_alarm_that_proved_to_be_the_fault_now_named_is_a_case(episode):
    past, alarm = episode("fan-1", HISS), episode("fan-1", HUM)
    past.found = alarm.faults = ["rub"]
    past.save()
    assert like(alarm) == [past]
