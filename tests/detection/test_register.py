from datetime import timedelta

import pytest
from django.utils import timezone

from detection import register, silences
from detection.models import Alarm
from ml_core.errors import Refusal
from plant import captures
from plant.models import Machine
from tests import readings, sounds


def test_retiring_closes_its_alarms_and_keeps_its_history(alarm, machine, people):
    clips = machine.captures.count()
    register.retire(machine, by=people["admin"])
    assert not Alarm.objects.listed().exists()
    assert (machine.alarms.get().state, machine.captures.count()) == ("closed", clips)
    assert not Machine.objects.in_service().exists()


def test_neither_retiring_nor_coming_back_is_a_feed_that_stopped(machine, people):
    for change in (register.retire, register.bring_back):
        machine.feeds.update_or_create(defaults={"overdue_at": timezone.now() - timedelta(hours=1)})
        change(machine, by=people["admin"])
        silences.report()
        assert not Alarm.objects.exists()


def test_data_for_a_retired_machine_is_refused_with_the_cause(machine, people, api):
    body = {"machine": "fan-1", "rows": [{"time": timezone.now().isoformat(), "flow": 1}]}
    register.retire(machine, by=people["admin"])
    refused = api("operator").post("readings/", body)
    assert (refused.status_code, "is retired" in refused.json()["detail"]) == (400, True)
    register.bring_back(machine, by=people["admin"])
    assert api("operator").post("readings/", body).status_code == 202


def test_a_new_criticality_ranks_the_open_alarm_at_once(alarm, machine, api):
    answer = api("admin").patch(f"machines/{machine.id}/", {"criticality": 3, "name": "blower"})
    assert (answer.json()["name"], answer.json()["criticality"]) == ("blower", 3)
    assert machine.alarms.get().expected_cost == pytest.approx(3 * alarm.expected_cost)


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), 1e6])
def test_a_criticality_that_will_not_do_changes_nothing(machine, people, value):
    with pytest.raises(Refusal, match="criticality"):
        register.change(machine, by=people["admin"], area="Boilers", criticality=value)
    with pytest.raises(Refusal, match="criticality"):
        register.add("pump", by=people["admin"], criticality=value)
    assert list(Machine.objects.values_list("area", "criticality")) == [("", 1)]


def test_what_waited_as_it_retired_raises_nothing(watched, people, work, tmp_path):
    for path in sounds.write(tmp_path, sounds.faulty, range(3)):
        captures.receive(watched, path, name=path.name)
    register.retire(watched, by=people["admin"])
    work()
    watched.feeds.update(overdue_at=timezone.now() - timedelta(hours=1))
    silences.report()
    assert watched.predictions.filter(history=False).count() == 3
    assert not Alarm.objects.exists()


def test_a_retired_machine_takes_no_data_by_any_way(machine, people, send, feed, teach, bring):
    register.retire(machine, by=people["admin"])
    for way in (
        lambda: send(sounds.healthy),
        lambda: feed(10),
        lambda: teach(sounds.healthy, [0], "normal"),
        lambda: bring(readings.pump(readings.ago(600), 10)),
    ):
        with pytest.raises(Refusal, match="is retired"):
            way()


def test_a_renamed_machine_keeps_its_models(watched, people, send):
    register.change(watched, by=people["admin"], name="blower")
    assert send(sounds.faulty).verdict == "unknown"


def test_a_machine_that_comes_back_and_stays_silent_is_reported(shift, people):
    shift.hear("." * 6)
    for change in (register.retire, register.bring_back):
        change(shift.machine, by=people["admin"])
    shift.wait(hours=25)
    silences.report()
    assert shift.alarm.data_problem
