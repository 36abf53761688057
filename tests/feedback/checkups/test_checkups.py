"""Drift, overrides and global SHAP, and the suggestion that each ends in."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone
from PIL import ImageEnhance

from detection.alarms import EXPLAIN
from detection.models import Deployment, ModelVersion
from feedback.checkups import advice, examining, rounds
from feedback.imports import importing
from feedback.models import Checkup, SpotCheck
from feedback.reviewing import closing, reviews
from ml_core.examples import Example
from plant import captures, machines, repairs
from plant import readings as receiving
from tests import photos, readings, sounds


@pytest.fixture
def hear(watched, work, tmp_path):
    def hear(make):
        for path in sounds.write(tmp_path / "heard", make, range(100, 114)):
            captures.receive(watched, path, name=path.name)

    return hear


def louder(seed):
    return sounds.wav(2 * sounds.samples(seed))


def test_a_steady_machine_has_nothing_to_do_and_is_left_alone(hear, look):
    hear(sounds.healthy)
    checkup = look()
    assert (checkup.advice, checkup.findings["drift"]["count"]) == ("nothing", 14)
    assert not SpotCheck.objects.exists()
    assert not rounds.due().exists()


def test_a_change_of_gain_points_to_the_microphone(hear, look):
    hear(louder)
    checkup = look()
    assert checkup.advice == "check_sensor"
    assert "Every pitch is +6 dB" in checkup.why


def test_drift_calls_for_a_new_baseline_only_after_a_repair(hear, watched, look, people, visit):
    began = timezone.now()
    hear(sounds.humming)
    checkup = look()
    assert checkup.advice == "check_machine"
    assert "1.0 to 2.0 kHz has gone from" in checkup.why
    repairs.log(watched, by=people["operator"], note="New motor", at=began)
    watched.labels.update(end=began - timedelta(hours=1))
    watched.predictions.filter(history=False).update(end=timezone.now())
    assert look().advice == "rebaseline"
    page = visit("supervisor").get(f"/models/watch/{watched.id}/")
    assert f'href="/machines/{watched.id}/baseline/?kind=sound">Re-baseline' in page.text


def test_a_change_of_load_is_no_drift_but_one_channel_off_is(machine, bring, look):
    bring(readings.pump(readings.ago(86_400), 2400, speed=None), "normal", context=[readings.SPEED])
    look()
    receiving.receive(machine, readings.pump(readings.ago(9000), 1500, speed=0.5))
    Checkup.objects.all().delete()
    checkup = look()
    assert checkup.advice == "nothing"
    assert checkup.findings["drift"]["count"] >= 12

    machine.predictions.filter(history=False).delete()
    table = readings.pump(readings.ago(3000), 1500, speed=0.5)
    off = table.values + [0.5 * (name == readings.PRESSURE) for name in table.channels]
    receiving.receive(machine, replace(table, values=off))
    Checkup.objects.all().delete()
    checkup = look()
    level = checkup.findings["drift"]["levels"][0]
    assert (checkup.advice, level["name"], level["unit"]) == ("check_sensor", "Pressure", "bar")
    assert level["now"] - level["then"] == pytest.approx(0.5, abs=0.05)


def test_dimmer_photos_point_to_the_camera(machine, look, tmp_path):
    def dim(seed):
        return photos.encoded(ImageEnhance.Brightness(photos.part(seed)).enhance(0.6))

    photos.require_weights()
    good = photos.write(tmp_path, photos.good, range(8))
    importing.import_examples(
        [Example(p.name, p, machine.name, ("normal",), "") for p in good], by=None
    )
    for path in photos.write(tmp_path, dim, range(100, 112)):
        captures.receive(machine, path, name=path.name, source="upload")
    checkup = look()
    moved = {level["name"] for level in checkup.findings["drift"]["levels"] if level["moved"]}
    assert checkup.advice == "check_sensor"
    assert "Brightness" in moved


def test_each_fault_gets_heatmaps_and_shows_its_own_pitches(watched, teach, look):
    teach(sounds.humming, range(100, 103), "hum")
    teach(sounds.humming, range(103, 106), "drone")
    assert look(skip=[EXPLAIN]).due_at < timezone.now() + timedelta(minutes=2)
    Checkup.objects.all().delete()
    blame = look(skip=[]).findings["blame"]
    assert {name: (f["count"], f["most"]) for name, f in blame["faults"].items()} == {
        "drone": (3, "1.1 to 1.4 kHz"),
        "hum": (3, "1.1 to 1.4 kHz"),
    }
    assert blame["advice"] == "compare_faults"


@pytest.fixture
def live(machine):
    version = ModelVersion.objects.create(kind="sound", miss_cost=10)
    return Deployment.objects.create(machine=machine, kind="sound", version=version)


@pytest.mark.parametrize(
    ("causes", "approved", "suggested"),
    [
        (["disturbance"] * 2, True, "nothing"),
        (["disturbance"] * 3 + [""] * 4, True, "nothing"),
        (["disturbance"] * 3, False, "approve"),
        (["new_normal"] * 3, True, "retrain"),
        (["sensor"] * 3, True, "check_sensor"),
    ],
)
def test_many_overrides_lead_to_their_remedy(live, shift, people, causes, approved, suggested):
    for cause in causes:
        said = {"decision": "override" if cause else "confirm", "cause": cause, "reason": "So"}
        review = reviews.submit(shift.hear("xx"), by=people["operator"], **said)
        if cause and approved:
            reviews.approve(review, by=people["supervisor"])
        closing.close(shift.alarm, by=people["operator"], note="Done")
    shift.machine.predictions.update(version=live.version)
    found = advice.on_overrides(live)
    assert (found["advice"], found["answered"]) == (suggested, len(causes))


def test_what_needs_attention_comes_first_and_a_failure_stops_no_other(live, visit):
    for name in ("a", "z"):
        other = machines.add(machines.described(name), by=None)
        Deployment.objects.create(machine=other, kind="sound", version=live.version)
    examining.take_a_turn()  # the version has no folder
    assert set(Checkup.objects.values_list("advice", flat=True)) == {"read_log"}
    Checkup.objects.exclude(deployment__machine__name="z").update(urgency=0)
    rows = visit("supervisor").get("/models/watch/").context["rows"]
    assert [each.machine.name for each, _checkup in rows] == ["z", "a", "fan-1"]

    live.version = ModelVersion.objects.create(kind="sound", folder_name="next", miss_cost=10)
    live.save()
    assert list(rounds.due()) == [live]
    assert visit("supervisor").get("/models/watch/").context["unchecked"] == 1
