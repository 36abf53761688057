"""The plant, machine and approval pages, and the API of misses, spot checks and baselines."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from detection import maintenance
from feedback.models import SpotCheck
from feedback.reviewing import closing, reviews, spot_checks
from harken.pages import overview as pages
from plant import machines, repairs
from plant.models import Machine
from tests import sounds


@pytest.fixture
def boss(client, people):
    client.force_login(people["supervisor"], "django.contrib.auth.backends.ModelBackend")
    return client


def queries(client, url):
    client.get(url)
    with CaptureQueriesContext(connection) as made:
        assert client.get(url).status_code == 200
    return [query["sql"] for query in made]


def test_the_inbox_takes_as_many_queries_for_many_as_for_few(boss, shift, people):
    def add():
        reviews.submit(shift.hear("xX"), by=people["operator"], decision="override", reason="Hose")
        closing.close(shift.alarm, by=people["operator"], note="Nothing")
        shift.hear(".")
        check = SpotCheck.objects.create(
            machine=shift.machine, prediction=shift.machine.predictions.first()
        )
        spot_checks.answer(check, by=people["operator"], answer="healthy")

    add()
    few = len(queries(boss, "/approvals/"))
    for _ in range(3):
        add()
    assert len(queries(boss, "/approvals/")) == few
    items = boss.get("/approvals/").context["items"]
    assert [(i.evidence.prediction.score, i.times) for i in items] == [
        *[(5, 2)] * 4,
        (0.2, 1),
    ]


@pytest.mark.parametrize("kind", ["sound", "photo"])
def test_the_inbox_shows_the_worst_of_what_an_answer_covers(boss, shift, people, kind):
    alarm = shift.hear("xxXx", kind=kind)
    last, worst, *_rest = alarm.evidence.all()
    chosen = (
        {"photos": [last.capture_id, worst.capture_id]} if kind == "photo" else {"start": worst.end}
    )
    review = reviews.submit(
        alarm, by=people["operator"], decision="override", reason="Hose", **chosen
    )
    shift.hear("X", kind=kind)
    [item] = boss.get("/approvals/").context["items"]
    assert (item.evidence.prediction, item.times, len(review.covered())) == (worst, 2, 2)


def test_a_large_plant_puts_trouble_first_in_as_many_queries(boss, shift, people, monkeypatch):
    monkeypatch.setattr(pages, "MOST_TILES", 2)

    def add(numbers):
        Machine.objects.bulk_create(Machine(name=f"a-{n}", area=f"Hall {n % 2}") for n in numbers)

    add(range(2))
    shift.hear("xx")
    maintenance.plan(
        machines.find("a-0"), by=people["admin"], reason="Oil", end=shift.later(hours=1)
    )
    few = len(queries(boss, "/"))
    add(range(2, 40))
    assert len(queries(boss, "/")) == few
    shown = boss.get("/")
    assert [status.machine.name for status, _progress in shown.context["pressing"]] == ["fan-1"]
    assert [area for area, *_rest in shown.context["briefs"]] == ["", "Hall 0", "Hall 1"]
    assert "In maintenance: 1" in shown.text
    assert boss.get("/?area=Hall 1").context["page"].paginator.count == 20


def test_a_machines_page_repeats_no_query(boss, sensed, feed, teach, send, work):
    teach(sounds.healthy, range(8), "normal")
    work()
    feed(120)
    send(sounds.healthy)
    assert Counter(queries(boss, f"/machines/{sensed.id}/")).most_common(1)[0][1] == 1


def test_a_report_shows_its_time_with_peoples_text_as_text(boss, shift, people):
    maintenance.plan(shift.machine, by=people["admin"], reason="<b>%{y}", end=shift.later(hours=1))
    shift.hear("..x")
    times = {"start": shift.later(minutes=-5).isoformat(), "end": shift.now.isoformat()}
    typed = {"action": "report", "kinds": "sound", "note": "<script>x", **times}
    url = f"/machines/{shift.machine.id}/missed/"
    refused = boss.post(url, typed | {"faults": "normal"})
    assert (refused.status_code, "&lt;script&gt;x" in refused.text) == (400, True)
    url = boss.post(url, typed).url
    assert "3 clips" in boss.get(url).text
    _alarms, window, scores, *_rest = boss.get(f"{url}timeline.json").json()["timeline"]["data"]
    assert (window["text"], scores["y"]) == (["&lt;b&gt;&#37;{y}"], [0.2, 0.2, 1.2])


def test_the_api_reports_a_miss_and_proposes_a_baseline(api, sensed, people):
    now = timezone.now()
    body = {"machine": "fan-1", "start": now - timedelta(hours=1), "end": now}
    miss = api("operator").post("missed-faults/", body).data
    assert "no data" in miss["why"][0]
    assert api("operator").post(f"missed-faults/{miss['id']}/take-back/").data["withdrawn_at"]

    repair = repairs.log(sensed, by=people["operator"], note="Seal")
    body = {"machine": "fan-1", "kind": "sensors", "reason": "repair", "repair": repair.id}
    assert api("operator").post("rebaselines/", body).status_code == 403
    proposal = api("supervisor").post("rebaselines/", body).data
    assert api("supervisor").post("rebaselines/", body).status_code == 409
    assert (proposal["stage"], proposal["need"]) == ("waiting", 2000)
    assert (
        api("supervisor").post(f"rebaselines/{proposal['id']}/discard/").data["stage"]
        == "discarded"
    )


def test_the_api_answers_a_spot_check(api, shift):
    shift.hear(".")
    id = SpotCheck.objects.create(
        machine=shift.machine, prediction=shift.machine.predictions.get()
    ).id
    answered = api("operator").post(f"spot-checks/{id}/answer/", {"answer": "healthy"})
    assert answered.data["state"] == "pending"
    assert api("operator").post(f"spot-checks/{id}/approve/").status_code == 403
    assert api("supervisor").post(f"spot-checks/{id}/approve/").data["state"] == "accepted"
