import shutil

import pytest
from django.core.exceptions import PermissionDenied

from detection import shadows
from detection.models import Disagreement, Prediction
from feedback.versions import promotion, runs
from plant.errors import Conflict
from tests import readings, sounds


@pytest.fixture
def follow(work):
    def follow():
        shadows.find_work()
        work(skip=["explain.prediction"])

    return follow


@pytest.fixture
def train(people, work):
    def train(kind):
        run = runs.start(kind, by=people["admin"])
        work()
        run.refresh_from_db()
        return run.version

    return train


@pytest.fixture
def candidate(watched, teach, train):
    """It has learned a hum as healthy."""
    teach(sounds.humming, range(200, 210), "normal")
    return train("sound")


def test_a_shadow_gathers_where_it_disagrees_from_its_start_to_its_end(
    candidate, people, send, follow, client, api
):
    send(sounds.humming)
    with pytest.raises(PermissionDenied):
        shadows.start(candidate, by=people["supervisor"])
    shadows.start(candidate, by=people["admin"])
    sent = [send(make) for make in (sounds.healthy, sounds.humming)]
    follow()
    sent += [send(make) for make in (sounds.humming, sounds.faulty, sounds.humming)]
    follow()
    follow()
    found = Disagreement.objects.reverse().values_list("first__capture", "windows", "way")
    assert list(found) == [(sent[1].id, 2, "live_alone"), (sent[4].id, 1, "live_alone")]

    client.force_login(people["admin"])
    page = client.get(f"/models/runs/{candidate.run.id}/shadow/")
    assert (page.context["shadow"]["agreed"], page.context["shadow"]["live_alone"]) == (2, 3)
    assert f"/clips/{sent[1].id}/" in page.text
    listed = api("admin").get(f"model-versions/{candidate.id}/disagreements/?machine=fan-1").json()
    assert [each["windows"] for each in listed["results"]] == [1, 2]

    promotion.promote(candidate, by=people["admin"], reason="It agrees with us.")
    send(sounds.humming)
    follow()
    assert candidate.shadows.get().windows == 5
    with pytest.raises(Conflict):
        shadows.start(candidate, by=people["admin"])


def test_a_shadow_raises_nothing(candidate, people, send, follow):
    first = candidate.machines.get().deployments.get().version
    promotion.promote(candidate, by=people["admin"], reason="Try it.")
    shadows.start(first, by=people["admin"])
    for _ in range(3):
        machine = send(sounds.humming).machine
    follow()
    assert list(Disagreement.objects.values_list("windows", "way")) == [(3, "shadow_alone")]
    assert not machine.alarms.exists()
    assert {p.version for p in Prediction.objects.filter(history=False)} == {candidate}


def test_a_shadow_that_cannot_judge_says_why_and_harms_nothing(candidate, people, send, follow):
    shutil.rmtree(candidate.folder)
    shadows.start(candidate, by=people["admin"])
    assert send(sounds.healthy).verdict == "normal"
    follow()
    shadow = candidate.shadows.get()
    assert shadow.ended_at
    assert "not a model folder" in shadow.error


def test_readings_are_shadowed_window_by_window(sensed, bring, train, people, feed, follow):
    bring(readings.pump(readings.ago(40_000), 600, fault="imbalance"), "imbalance")
    candidate = train("sensors")
    shadows.start(candidate, by=people["admin"])
    feed(120)
    feed(120, fault="imbalance")
    follow()
    fed = sensed.predictions.filter(history=False, score__isnull=False)
    assert candidate.shadows.get().windows == fed.count() > 20
    longest = Disagreement.objects.order_by("windows").last()
    assert (longest.live["faults"], longest.candidate["faults"]) == ([], ["imbalance"])
    assert longest.windows >= 8
