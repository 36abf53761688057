import pytest
from django.core.cache.backends.locmem import LocMemCache
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from detection.models import Prediction
from feedback.retention import folding
from harken.api import predictions
from plant.models import Capture
from tests import sounds


def upload(client, content, **fields):
    body = {"machine": "fan-1", "file": SimpleUploadedFile("clip.wav", content), **fields}
    return client.post("captures/", body, format="multipart")


def test_the_loop(api, watched, work):
    operator, supervisor, admin = api("operator"), api("supervisor"), api("admin")
    sent = [upload(operator, sounds.humming(seed)) for seed in (100, 101, 102, 102)]
    assert [response.status_code for response in sent] == [202] * 4
    assert sent[2].json()["id"] == sent[3].json()["id"]
    work()

    assert operator.get("machines/").json()["results"][0]["state"] == "alarm"
    [alarm] = operator.get("alarms/").json()["results"]
    assert (alarm["machine"], alarm["verdict"], alarm["faults"]) == ("fan-1", "unknown", [])
    assert alarm["explanation"].keys() >= {"base", "output", "values", "rows", "columns", "summary"}

    answer = {"decision": "override", "reason": "A new drive.", "cause": "new_normal"}
    review = operator.post(f"alarms/{alarm['id']}/reviews/", answer)
    assert (review.status_code, review.json()["state"]) == (201, "pending")
    assert operator.post(f"alarms/{alarm['id']}/reviews/", answer).status_code == 409
    approved = supervisor.post(f"reviews/{review.json()['id']}/approve/", {"note": "Yes."})
    assert approved.json()["state"] == "accepted"
    assert operator.get("labels/").json()["count"] == 31

    run = admin.post("training-runs/", {"kind": "sound", "machines": ["fan-1"]})
    assert run.status_code == 202
    work()
    version = admin.get(f"training-runs/{run.json()['id']}/").json()["model_version"]
    assert admin.post(f"model-versions/{version}/promote/", {}).status_code == 409
    assert admin.post(f"model-versions/{version}/promote/", {"reason": "Try."}).json()["live"]

    upload(operator, sounds.healthy(103))
    work()
    assert operator.get("predictions/").json()["results"][0]["model_version"] == version


def test_a_new_machine_is_learning_and_its_name_is_taken(api):
    added = api("admin").post("machines/", {"name": "펌프 3"})
    assert (added.status_code, added.json()["name"], added.json()["state"]) == (
        201,
        "펌프 3",
        "learning",
    )
    assert api("admin").post("machines/", {"name": " 펌프  3"}).status_code == 400


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"not sound", {}, "clip.wav: "),
        (b"", {}, "clip.wav: "),
        (None, {"machine": "fan-2"}, "no machine named"),
        (None, {"recorded_at": "yesterday"}, "recorded_at"),
    ],
)
def test_a_bad_upload_is_400_with_its_cause(api, machine, content, fields, cause):
    response = upload(api("operator"), sounds.healthy(0) if content is None else content, **fields)
    assert response.status_code == 400
    assert cause in response.text
    assert not Capture.objects.exists()


@pytest.mark.parametrize(
    "body", [[], "text", {"decision": []}, {"decision": "confirm", "faults": "a"}]
)
def test_a_body_of_the_wrong_shape_is_400(api, alarm, body):
    assert api("operator").post(f"alarms/{alarm.id}/reviews/", body).status_code == 400


def test_a_time_with_no_zone_is_utc(api, machine, settings):
    settings.TIME_ZONE = "Asia/Seoul"
    upload(api("operator"), sounds.healthy(0), recorded_at="2024-03-01T12:00:00")
    assert Capture.objects.get().recorded_at.isoformat() == "2024-03-01T12:00:00+00:00"


def test_the_schema_is_valid(db, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yml")
    assert "/api/v1/alarms/{id}/reviews/" in (tmp_path / "schema.yml").read_text()


def test_no_migration_is_missing(db, capsys):
    call_command("makemigrations", check=True, dry_run=True)
    assert "No changes" in capsys.readouterr().out


def test_a_deeply_nested_body_is_400(api):
    response = api("admin").post("machines/", "[" * 100_000, content_type="application/json")
    assert response.status_code == 400


def test_alarms_can_be_listed_by_state(api, alarm):
    def counts():
        states = ("active", "returned", "closed")
        return [api("operator").get(f"alarms/?state={state}").json()["count"] for state in states]

    assert counts() == [1, 0, 0]
    api("operator").post(f"alarms/{alarm.id}/close/", {"note": "Greased."})
    assert counts() == [0, 0, 1]


def test_a_missing_slash_is_an_error_and_no_redirect(api):
    response = api("operator").post("captures", {})
    assert (response.status_code, "slash" in response.text) == (404, True)


def test_a_machines_name_ignores_letter_case(api, machine):
    assert api("admin").post("machines/", {"name": "FAN-1"}).status_code == 400
    assert upload(api("operator"), sounds.healthy(0), machine="Fan-1").json()["machine"] == "fan-1"


def test_a_folded_verdict_answers_at_its_own_address(sensed, feed, work, api):
    feed(1800)
    operator = api("operator")
    listed = operator.get("predictions/?page_size=1000").json()["results"]
    folding.find_work()
    work()
    kept = set(Prediction.objects.values_list("id", flat=True))
    folded = [each for each in listed if each["id"] not in kept]
    assert len(folded) > 100
    for each in folded[::20]:
        assert operator.get(f"predictions/{each['id']}/").json() == each
    assert operator.get(f"predictions/{max(kept) + 1}/").status_code == 404


def test_only_a_long_count_of_predictions_is_remembered(watched, send, api, monkeypatch):
    monkeypatch.setattr(predictions, "MANY", 2)
    monkeypatch.setattr(predictions, "cache", LocMemCache("this test's", {}))

    def counts():
        asked = ("?verdict=normal", "?verdict=unknown")
        return [api("operator").get(f"predictions/{query}").json()["count"] for query in asked]

    send(sounds.healthy)
    assert counts() == [1, 0]
    send(sounds.healthy)
    assert counts() == [2, 0]
    send(sounds.healthy)
    send(sounds.faulty)
    assert counts() == [2, 1]
    predictions.cache.clear()
    assert counts() == [3, 1]


def test_predictions_are_counted_as_listed_whatever_the_filters(watched, send, api):
    for make in (sounds.healthy, sounds.faulty, sounds.silent, sounds.healthy):
        send(make)
    others = {"": 1, "kind=sound": 1, "machine=fan-1": 1, "kind=photo": 0, "machine=other": 0}
    for verdict, count in {"": 4, "normal": 2, "unknown": 1}.items():
        for other, fits in others.items():
            found = api("operator").get(f"predictions/?verdict={verdict}&{other}").json()
            assert found["count"] == len(found["results"]) == count * fits, (verdict, other)
