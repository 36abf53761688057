"""The teach queue, from history to labels."""

import pytest

from feedback.models import Label, SpotCheck
from feedback.reviewing import spot_checks
from feedback.versions import datasets, runs
from ml_core.errors import Refusal
from tests import readings, sounds


def questions():
    return list(SpotCheck.objects.questions())


@pytest.fixture
def asked(watched, teach, look):
    for make, count in ((sounds.faulty, 3), (sounds.humming, 2), (sounds.healthy, 8)):
        teach(make, range(100, 100 + count))
    look()
    return {q.prediction.capture.name.split("-")[0]: q for q in questions()[::-1]}


def test_history_is_asked_about_apart_from_alarms_and_spot_checks(asked, watched, api, visit):
    assert set(questions()[:2]) == {asked["faulty"], asked["humming"]}
    assert (watched.alarms.count(), spot_checks.open_count()) == (0, 0)
    assert api("operator").get("spot-checks/").data["count"] == 0
    first = api("operator").get("questions/").data["results"][0]
    assert first["phrase"] == "It is unusual, and like no fault that Harken knows."

    page = visit("operator").get("/alarms/teach/", follow=True)
    assert page.context["check"].id == first["id"]
    address, answer = page.redirect_chain[0][0], {"check": first["id"], "answer": "wrong"}
    following = visit("operator").post(address, answer | {"faults": "Rub"}, follow=True)
    label = Label.objects.first()
    assert (label.classes, label.source) == (("rub",), "taught")
    late = visit("second").post(address, answer | {"reason": "Mine"})
    assert late.status_code == 409
    assert 'value="Mine"' in late.text

    ticked = {"check": following.context["check"].id, "ticked": [label.faults.get().id]}
    visit("operator").post("/alarms/teach/", answer | ticked | {"faults": "hum"})
    assert sorted(Label.objects.first().classes) == ["hum", "rub"]


def test_only_an_approved_answer_on_what_was_flagged_joins_the_baseline(
    asked, watched, people, visit
):
    plain = watched.predictions.filter(capture__excerpts=None, verdict="normal").first()
    plain, _new = SpotCheck.objects.update_or_create(
        machine=watched, prediction=plain, defaults={"why": "typical"}
    )
    with pytest.raises(Refusal, match="Nothing was flagged"):
        spot_checks.answer(plain, by=people["operator"], answer="disturbance")
    answers = {asked["humming"]: "healthy", plain: "healthy", asked["faulty"]: "disturbance"}
    for check, answer in answers.items():
        spot_checks.answer(check, by=people["operator"], answer=answer)
    assert Label.objects.count() == 30
    assert visit("supervisor").get("/approvals/").text.count("as a new normal") == 1

    for check in answers:
        spot_checks.approve(check, by=people["supervisor"])
    dataset = datasets.freeze(runs.start("sound", by=None))
    learned = [(e.labels, e.exceptional) for e in datasets.examples(dataset.learned)[30:]]
    assert learned == [(("normal",), True), (("disturbance",), False)]
    assert [label.episode for label in dataset.held_out] == [plain.episode]


def test_nothing_is_asked_twice_and_a_dropped_question_can_still_be_answered(asked, people, look):
    unsure, labelled = asked["faulty"], asked["humming"]
    spot_checks.answer(unsure, by=people["operator"], answer="unsure")
    spot_checks.answer(labelled, by=people["operator"], answer="wrong")
    open_before = questions()
    look()
    assert not {unsure.prediction, labelled.prediction} & {q.prediction for q in questions()}
    assert SpotCheck.objects.filter(id__in=[q.id for q in open_before]).count() == len(open_before)


def test_live_data_is_asked_about_unless_it_is_in_an_alarm(watched, send, look, people):
    send(sounds.humming)
    look()
    [lone] = questions()
    send(sounds.faulty)
    assert lone.prediction in watched.alarms.get().evidence.all()
    assert not questions()


def test_an_episode_of_readings_is_one_question_about_a_stretch(sensed, bring, look, people):
    start_s = readings.ago(40_000) // 1800 * 1800
    bring(readings.pump(start_s, 900, fault="imbalance"))
    look()
    [question] = questions()
    spot_checks.answer(question, by=people["operator"], answer="wrong", faults=["imbalance"])
    first_s, last_s = Label.objects.first().excerpts.get().span
    assert last_s == question.prediction.end_s
    assert 110 <= last_s - first_s <= 120
    look()
    assert not questions()
