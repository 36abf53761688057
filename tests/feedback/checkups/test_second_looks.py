import pytest
from django.core.exceptions import PermissionDenied

from feedback.models import Doubt, Label, SpotCheck
from feedback.reviewing import misses, reviews, second_looks, spot_checks
from ml_core.errors import Refusal
from plant.errors import Conflict
from tests import sounds


def doubted(label):
    return Doubt.objects.create(label=label, instead=["normal"], strength=1)


def test_a_wrong_label_is_found_and_corrected_or_kept_for_good(watched, teach, look, visit, api):
    teach(sounds.faulty, range(100, 105), "whine")
    teach(sounds.humming, range(100, 105), "hum")
    assert (look().advice, Doubt.objects.count()) == ("retrain", 0)

    teach(sounds.faulty, [200], "hum")
    teach(sounds.healthy, [200], "whine")
    assert look().advice == "second_look"
    listed = {tuple(d["instead"]): d for d in api("operator").get("doubts/").data["results"]}
    assert {instead: d["says"] for instead, d in listed.items()} == {
        ("whine",): ["hum"],
        ("normal",): ["whine"],
    }
    page = visit("supervisor").get("/models/second-look/")
    assert "it is like healthy data" in page.text
    assert "it is like “whine”" in page.text

    form = {"action": "correct", "doubt": listed["whine",]["id"], "faults": "whine"}
    assert visit("supervisor").post("/models/second-look/", form).status_code == 302
    right, wrong = Label.objects.first(), Label.objects.get(id=listed["whine",]["label"])
    assert (right.classes, right.withdrawn_at, right.author.username) == (
        ("whine",),
        None,
        "supervisor",
    )
    assert wrong.withdrawn_at
    assert right.excerpts.get().capture == wrong.excerpts.get().capture
    assert api("supervisor").post(f"doubts/{listed['normal',]['id']}/keep/").data["state"] == "kept"
    assert (look().advice, Doubt.objects.open().count()) == ("retrain", 0)


def test_only_a_supervisor_decides_and_only_once(shift, people):
    review = reviews.submit(shift.hear("ff"), by=people["operator"], decision="confirm")
    doubt = doubted(review.labels.get())
    with pytest.raises(PermissionDenied):
        second_looks.withdraw(doubt, by=people["operator"])
    for names, why in ((["leak"], "what the label says"), (["normal"], "cannot be the name")):
        with pytest.raises(Refusal, match=why):
            second_looks.correct(doubt, by=people["supervisor"], faults=names)
    second_looks.withdraw(doubt, by=people["supervisor"])
    with pytest.raises(Conflict):
        second_looks.keep(doubt, by=people["second"])
    review.refresh_from_db()
    assert (review.state, Label.objects.accepted().count()) == ("withdrawn", 0)


def test_a_correction_leaves_the_alarm_answered(shift, people):
    review = reviews.submit(shift.hear("ff"), by=people["operator"], decision="confirm")
    second_looks.correct(doubted(review.labels.get()), by=people["supervisor"], faults=["rub"])
    assert Label.objects.accepted().get().classes == ("rub",)
    assert shift.alarm.confirmed
    assert shift.alarm.seen_at


def test_the_answer_goes_with_its_label(shift, people):
    operator, began = people["operator"], shift.now
    shift.hear("...")
    miss = misses.report(shift.machine, by=operator, start=began, end=shift.now)
    check = SpotCheck.objects.create(
        machine=shift.machine, prediction=shift.machine.predictions.first()
    )
    spot_checks.answer(check, by=operator, answer="wrong")
    for label in Label.objects.all():
        second_looks.withdraw(doubted(label), by=people["supervisor"])
    miss.refresh_from_db()
    check.refresh_from_db()
    assert miss.withdrawn_at
    assert check.state == "withdrawn"
