import pytest
from django.core.exceptions import PermissionDenied
from django.db.models import Max

from detection import alarms
from detection.models import Alarm, Prediction
from explain.models import Explanation
from feedback.models import Label
from feedback.reviewing import reviews, unknowns
from feedback.versions import datasets, runs
from ml_core.errors import Refusal
from tests import sounds

FAMILY = unknowns.Family("sound", "")


@pytest.fixture
def episode(watched, send, work, people):
    """Raises an alarm, has it explained, and closes it."""

    def episode(make):
        send(make)
        send(make)
        work()
        alarm = watched.alarms.active().get()
        alarms.close(alarm, by=people["operator"], note="Looked at it.")
        return alarm

    return episode


def grouped():
    return [sorted(member.id for member in group.members) for group in unknowns.groups(FAMILY)]


def newest():
    return Prediction.objects.aggregate(id=Max("id"))["id"]


def test_like_alarms_are_grouped_until_they_are_named_or_overridden(episode, people, monkeypatch):
    first, hum, second, third = map(episode, [sounds.faulty, sounds.humming, *[sounds.faulty] * 2])
    reviews.submit(first, by=people["operator"], decision="unsure")
    reviews.submit(second, by=people["operator"], decision="confirm")
    assert grouped() == [[first.id, second.id, third.id], [hum.id]]

    Explanation.objects.update(signature=None)
    assert grouped() == [[first.id, second.id, third.id], [hum.id]]
    assert not Explanation.objects.filter(signature__isnull=True).exists()

    override = reviews.submit(third, by=people["operator"], decision="override", reason="Hose.")
    reviews.submit(hum, by=people["operator"], decision="confirm", faults=["hum"])
    assert grouped() == [[first.id, second.id]]
    reviews.send_back(override, by=people["supervisor"], note="There was no hose.")
    assert unknowns.families() == {FAMILY: 3}
    monkeypatch.setattr(unknowns, "MOST_GROUPED", 2)
    assert grouped() == [[second.id, third.id]]


def test_a_data_problem_is_no_unknown(watched, send):
    send(sounds.silent)
    send(sounds.silent)
    assert Alarm.objects.get().data_problem
    assert unknowns.families() == {}


def test_a_name_supersedes_unnamed_answers_and_passes_over_newer_ones(episode, people):
    group = fresh, unsure, confirmed, named, overridden = [episode(sounds.faulty) for _ in range(5)]
    operator = people["operator"]
    reviews.submit(unsure, by=operator, decision="unsure")
    earlier = reviews.submit(confirmed, by=operator, decision="confirm").labels.get()
    reviews.submit(named, by=operator, decision="confirm", faults=["rub"])
    reviews.submit(overridden, by=operator, decision="override", reason="Washdown.")

    passed_over = unknowns.name(group, ["Whine"], by=people["supervisor"], seen_through=newest())
    assert passed_over == [named, overridden]
    earlier.refresh_from_db()
    assert (earlier.classes, earlier.withdrawn_at is not None) == (("background",), True)
    taught = datasets.examples(datasets.freeze(runs.start("sound", by=people["admin"])).learned)
    assert {(e.episode, e.labels) for e in taught if e.labels != ("normal",)} == {
        *((f"alarm-{alarm.id}", ("whine",)) for alarm in (fresh, unsure, confirmed)),
        (f"alarm-{named.id}", ("rub",)),
    }


def test_an_alarm_that_worsened_meanwhile_keeps_its_answer(alarm, people, send):
    reviews.submit(alarm, by=people["operator"], decision="confirm")
    seen_through = newest()
    Alarm.objects.update(shown=send(sounds.faulty).predictions.get())
    assert unknowns.name([alarm], ["whine"], by=people["admin"], seen_through=seen_through)
    assert Label.objects.accepted().get(source="review").classes == ("background",)

    with pytest.raises(PermissionDenied):
        unknowns.name([alarm], ["whine"], by=people["operator"], seen_through=newest())
    with pytest.raises(Refusal, match="Give the fault a name"):
        unknowns.name([alarm], [" "], by=people["admin"], seen_through=newest())


def test_the_page_names_only_what_is_ticked(episode, client, people):
    first, second = episode(sounds.faulty), episode(sounds.faulty)
    client.force_login(people["supervisor"], "django.contrib.auth.backends.ModelBackend")
    assert "2 alarms" in client.get("/faults/").text
    [trace] = client.get("/faults/map.json").json()["map"]["data"]
    assert sorted(trace["customdata"]) == [f"/alarms/{first.id}/", f"/alarms/{second.id}/"]

    url, typed = f"/faults/like/{first.id}/", {"alarms": [first.id], "seen_through": newest()}
    refused = client.post(url, {**typed, "faults": "normal"})
    assert refused.status_code == 400
    assert refused.text.count(" checked>") == 1
    assert (
        "1 alarm is now “whine”" in client.post(url, {**typed, "faults": "Whine"}, follow=True).text
    )
    assert grouped() == [[second.id]]
    assert "in no group now" in client.get(url).text
