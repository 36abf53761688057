import pytest
from django.core.exceptions import PermissionDenied

from detection.models import Deployment, ModelVersion
from feedback.models import Label, SpotCheck
from feedback.reviewing import inbox, spot_checks
from feedback.versions import datasets, runs
from ml_core.errors import Refusal
from plant.errors import Conflict
from tests import sounds


@pytest.fixture
def hear(shift, machine):
    version = ModelVersion.objects.create(kind="sound", miss_cost=10)
    Deployment.objects.create(machine=machine, kind="sound", version=version)

    def hear(letters, **options):
        shift.hear(letters, **options)
        machine.predictions.update(version=version)

    return hear


@pytest.fixture
def check(hear):
    hear("..")
    return spot_checks.draw()


def test_three_come_up_a_day_and_none_pile_up(hear, machine):
    for _hour in range(72):
        hear(".", apart=60)
        spot_checks.draw()
    assert (SpotCheck.objects.count(), spot_checks.open_count()) == (9, 3)
    assert not machine.alarms.exists()


@pytest.mark.parametrize("letters", ["xx.", "___", "x"])
def test_only_a_machine_that_seems_well_is_checked(hear, letters):
    hear(letters)
    assert spot_checks.draw() is None


def test_a_stopped_machine_is_not_checked(hear, machine):
    hear("...")
    machine.predictions.update(state="off")
    assert spot_checks.draw() is None


def test_something_wrong_is_a_label_at_once_until_taken_back(check, people):
    spot_checks.answer(check, by=people["operator"], answer="wrong", faults=["Rub"])
    assert Label.objects.accepted().get().classes == ("rub",)
    with pytest.raises(Conflict, match="operator has already"):
        spot_checks.answer(check, by=people["admin"], answer="healthy")
    spot_checks.take_back(check, by=people["operator"])
    assert not Label.objects.accepted().exists()


def test_cannot_tell_trains_nothing(check, people):
    spot_checks.answer(check, by=people["operator"], answer="unsure")
    assert (Label.objects.count(), inbox.count(), spot_checks.open_count()) == (0, 0, 0)


def test_healthy_needs_another_supervisor(check, people):
    spot_checks.answer(check, by=people["supervisor"], answer="healthy")
    for name in ("supervisor", "operator"):
        with pytest.raises(PermissionDenied):
            spot_checks.approve(check, by=people[name])
    with pytest.raises(Refusal, match="Add a note"):
        spot_checks.send_back(check, by=people["second"], note=" ")
    assert (Label.objects.count(), inbox.count()) == (0, 1)
    spot_checks.approve(check, by=people["second"])
    assert (Label.objects.get().statement, inbox.count()) == ("normal", 0)


def test_an_approved_healthy_check_tests_but_never_teaches(watched, send, people):
    clip = send(sounds.healthy)
    check = spot_checks.draw()
    spot_checks.answer(check, by=people["operator"], answer="healthy")
    spot_checks.approve(check, by=people["supervisor"])
    dataset = datasets.freeze(runs.start("sound", by=None))
    assert [e.id for e in datasets.examples(dataset.held_out)] == [str(clip.id)]
    assert len(dataset.learned) == 30
