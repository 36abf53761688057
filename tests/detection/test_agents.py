"""The server's side. tests/edge has it with a real agent."""

import itertools
import time
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from rest_framework.test import APIClient

from detection import shadows
from detection.alarms import EXPLAIN
from detection.models import Shadow
from feedback.baselines import learning
from feedback.replaying import pasts, replays
from feedback.reviewing import misses, reviews, spot_checks
from feedback.versions import datasets, runs
from ml_core.sound import exported
from plant import keys, machines
from plant.models import Job
from plant.people import issue_token
from tests import sounds, versions


class Caller(APIClient):
    def __init__(self, secret):
        super().__init__()
        self.credentials(HTTP_AUTHORIZATION=f"Bearer {secret}")
        self.numbers = itertools.count()

    def report(self, *verdicts, machine="fan-1"):
        body = {"machine": machine, "release": "1", "code": exported.fingerprint()}
        body |= {"clock_s": time.time(), "verdicts": verdicts}
        return self.post("/api/v1/agent/reports/", body, format="json")

    def verdict(self, score=0.5, **more):
        number, live = next(self.numbers), self.live
        return {
            **{"id": f"{number:032}", "name": "a.wav", "duration_s": sounds.SECONDS},
            **{"version": live["version"], "pricing": live["pricing"]},
            **{"verdict": "unknown" if score > 1 else "normal", "score": score, "threshold": 1},
            **{"recorded_s": time.time() - 300 + 5 * number, **more},
        }

    def sound(self, verdict, content, machine="fan-1"):
        body = {**verdict, "machine": machine, "file": SimpleUploadedFile("sound", content)}
        return self.post("/api/v1/agent/sounds/", body)

    def model(self, machine="fan-1"):
        return self.get("/api/v1/agent/model/", {"machine": machine, "sha256": self.live["sha256"]})


@pytest.fixture
def agent(watched, people, work):
    agent = Caller(keys.issue("agent", [watched], by=people["admin"])[1])
    assert agent.report().json()["assignment"]["live"]["sha256"] is None  # the web makes none
    work()
    agent.live = agent.report().json()["assignment"]["live"]
    return agent


def test_only_its_own_key_or_an_admin_reaches_a_machine_s_model(agent, people):
    press = machines.add(machines.described("press"), by=None)
    secrets = {name: issue_token(people[name]) for name in ("admin", "supervisor")}
    secrets["other"] = keys.issue("other", [press], by=people["admin"])[1]
    for name, secret in secrets.items():
        (caller := Caller(secret)).live = agent.live
        calls = caller.model(), caller.report(), caller.sound(agent.verdict(), sounds.healthy(0))
        assert {call.status_code for call in calls} == {200 if name == "admin" else 403}
    assert caller.model("press").status_code == 404
    refused = caller.report(agent.verdict(), machine="press").json()["refused"]
    assert "no such version" in refused.popitem()[1]


def test_a_bad_verdict_is_refused_alone(agent, watched):
    bad = [
        agent.verdict(**change)
        for change in (
            {"verdict": "unknown"},
            {"score": 2, "verdict": "fault"},
            {"score": 2, "verdict": "fault", "faults": ["new"], "chances": {"new": 1}},
            {"verdict": "no_data", "problem": "silent"},
            {"threshold": "nan"},
            {"threshold": None},
            {"duration_s": 31},
            {"pricing": 10**30},
            {"name": "\0"},
        )
    ]
    answer = agent.report(*bad, agent.verdict(recorded_s=1e300), {}).json()
    assert set(answer["refused"]) == {"None", *(verdict["id"] for verdict in bad)}
    stored = watched.predictions.get(history=False)
    assert abs(stored.end - timezone.now()) < timedelta(seconds=30)


def test_verdicts_with_no_sound_break_nothing(agent, watched, people, work, client, teach):
    operator, admin = people["operator"], people["admin"]
    verdicts = [agent.verdict(score) for score in (0.5, 0.6, 0.7)]
    agent.report(*verdicts)
    assert spot_checks.draw() is None
    verdicts += [agent.verdict(3), agent.verdict(3)]
    agent.report(*verdicts)
    work()
    alarm, first = watched.alarms.get(), watched.predictions.filter(history=False).last()

    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    assert "sound has not arrived" in client.get(f"/alarms/{alarm.id}/").text
    page = client.get(f"/clips/{first.capture_id}/").text
    assert "nothing to play" in page
    assert "<dt>Recorded</dt>" in page
    assert client.get(f"/evidence/{first.id}/signal.wav").status_code == 404
    assert client.get(f"/alarms/{alarm.id}/cases/").status_code == 200

    miss = misses.report(watched, by=operator, start=first.start, end=first.end, faults=["rub"])
    assert not miss.labels.exists()
    reviews.submit(alarm, by=operator, decision="confirm", faults=["rub"])
    assert learning.progress([watched], "sound")[watched.id].fed == 0
    teach(sounds.healthy, [77], "normal")
    run = runs.start("sound", [watched], by=admin)
    replays.ask_for()
    work()
    run.refresh_from_db()
    assert (run.status, run.version.faults) == ("done", [])
    model = versions.live(watched, "sound").model
    assert pasts.replay(model, watched, 9).running == []
    recalled = pasts.replay(model, watched, 9, recall=True).running
    assert [p.score for _at, p in recalled] == pytest.approx([0.5, 0.6, 0.7, 3, 3])

    shadows.start(run.version, by=admin)
    agent.report(*(later := [agent.verdict(3), agent.verdict(3)]))
    shadows.follow(Shadow.objects.get().id)
    agent.sound(later[0], sounds.faulty(0))
    watched.captures.update(received_at=timezone.now() - timedelta(minutes=1))
    shadows.follow(Shadow.objects.get().id)
    assert Shadow.objects.get().windows == 1
    assert not Job.objects.exclude(error="").exists()

    # A sound that comes late is explained and learned from, if it is the one that was judged.
    assert "not the sound" in agent.sound(verdicts[-1], sounds.silent(999)).json()["refused"]
    for seed in (1, 2):
        assert agent.sound(verdicts[-1], sounds.faulty(seed)).json() == {"refused": ""}
    assert Job.objects.filter(task=EXPLAIN, subject_id=alarm.shown_id).exists()
    (example,) = datasets.examples(list(watched.labels.filter(statement="fault")))
    assert example.source.read_bytes() == sounds.faulty(1)


def test_a_spot_check_finds_the_hourly_sound(agent, watched):
    agent.report(*(verdicts := [agent.verdict() for _each in range(25)]))
    agent.sound(verdicts[-1], sounds.healthy(99))
    assert spot_checks.draw().prediction.capture.agent_clip == verdicts[-1]["id"]


def test_a_cleared_sound_that_is_sent_again_is_kept_again(agent, watched):
    agent.report(verdict := agent.verdict(3))
    agent.sound(verdict, sounds.faulty(0))
    sent = watched.captures.filter(agent_clip=verdict["id"])
    sent.update(cleared=True)
    agent.sound(verdict, sounds.faulty(1))
    assert not sent.get().has_file
    agent.sound(verdict, sounds.faulty(0))
    assert sent.get().has_file
