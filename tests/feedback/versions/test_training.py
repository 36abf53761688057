from functools import partial

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from detection import deployments
from feedback.labelling import labels
from feedback.models import Label
from feedback.reviewing import reviews
from feedback.versions import datasets, promotion, runs, training
from plant.errors import Conflict
from plant.models import Capture
from tests import sounds


@pytest.fixture
def retrain(people, work):
    def retrain():
        run = runs.start("sound", by=people["admin"])
        work()
        run.refresh_from_db()
        return run

    return retrain


@pytest.fixture
def hum(watched, send, people):
    """A waiting override that calls a hum the new normal."""
    for _ in range(5):
        send(sounds.humming)
    answer = {"decision": "override", "cause": "new_normal", "reason": "A new drive."}
    return reviews.submit(watched.alarms.get(), by=people["operator"], **answer)


def test_pending_override_is_not_trained_on(hum, retrain):
    assert retrain().status == "skipped"


def test_a_new_normal_stops_alarming_once_promoted_and_not_before(hum, people, retrain, send):
    first = deployments.live_version(hum.alarm.machine, "sound")
    reviews.approve(hum, by=people["supervisor"])
    send(sounds.healthy)
    run = retrain()
    [replayed] = run.comparison["replayed"]
    assert replayed["name"] == "false_alarms"
    assert (replayed["live"], replayed["candidate"]) == ({"value": 1}, {"value": 0})
    assert send(sounds.humming).verdict == "unknown"

    with pytest.raises(PermissionDenied):
        promotion.promote(run.version, by=people["supervisor"], reason="Try it.")
    with pytest.raises(Conflict, match="needs a reason"):
        promotion.promote(run.version, by=people["admin"])
    promotion.promote(run.version, by=people["admin"], reason="The hum is harmless.")
    assert send(sounds.humming).verdict == "normal"
    assert send(sounds.faulty).verdict == "unknown"
    assert retrain().status == "skipped"

    promotion.promote(first, by=people["admin"])
    assert send(sounds.humming).predictions.get().version == first


def test_a_candidate_that_loses_a_past_fault_fails_the_gate(
    hum, teach, people, retrain, monkeypatch
):
    reviews.approve(hum, by=people["supervisor"])
    teach(sounds.humming, [500], "hum")
    # A candidate that learns the new normal and ignores the fault that sounds just like it.
    monkeypatch.setattr(training.models, "fit", partial(training.models.fit, method="baseline"))
    run = retrain()
    lost = [case["classes"] for case in run.comparison["changed"] if case["lost"]]
    assert (run.gate, lost) == ("failed", [["hum"]])


def test_a_pass_holds_only_against_the_version_that_it_was_compared_with(
    watched, teach, people, retrain
):
    teach(sounds.healthy, [100], "normal")
    older = retrain()
    older.gate = "passed"
    older.save()
    assert promotion.objection(older.version) == ""
    teach(sounds.healthy, [101], "normal")
    promotion.promote(retrain().version, by=people["admin"], reason="More clips.")
    assert "since" in promotion.objection(older.version)


def test_a_run_that_cannot_train_says_why_and_leaves_live_alone(watched, teach, retrain):
    live = deployments.live_version(watched, "sound")
    teach(sounds.healthy, range(25), "leak")  # leaves five healthy clips
    run = retrain()
    assert (run.status, run.version) == ("failed", None)
    assert "healthy" in run.message
    assert deployments.live_version(watched, "sound") == live


def test_one_episode_in_five_is_held_out_once_a_class_has_five(watched, teach, people):
    teach(sounds.faulty, range(100, 140), "leak")
    teach(sounds.faulty, range(140, 144), "rare")
    run = runs.start("sound", by=people["admin"])
    dataset = datasets.freeze(run)
    # The healthy clips stay in: the live version has learned them, so they could not test it.
    assert {label.classes for label in dataset.held_out} == {("leak",)}
    assert 2 <= len(dataset.held_out) <= 16
    assert datasets.freeze(run) == dataset


def test_a_lone_new_normal_is_never_held_out(hum, people, monkeypatch):
    monkeypatch.setattr(datasets, "_bucket", lambda episode: 0)
    reviews.approve(hum, by=people["supervisor"])
    label = hum.labels.get()
    assert label in datasets.freeze(runs.start("sound", by=people["admin"])).learned


def test_plenty_of_healthy_clips_spare_some_to_test_later_versions(machine, teach, work, people):
    teach(sounds.healthy, range(60), "normal")
    work()
    spared = set(machine.runs.get().held_out.all())
    assert spared
    assert set(datasets.freeze(runs.start("sound", by=people["admin"])).held_out) == spared


def test_a_dataset_holds_more_than_a_thousand_captures(machine):
    times = dict.fromkeys(["received_at", "recorded_at"], timezone.now())
    clips = Capture.objects.bulk_create(
        Capture(machine=machine, sha256=str(n), duration_s=10, **times) for n in range(1100)
    )
    labels.on_captures(clips, ["normal"], Label.Source.IMPORT, by=None)
    dataset = datasets.freeze(runs.queue("sound", [machine], by=None))
    assert len(datasets.examples(dataset.learned + dataset.held_out)) == 1100
