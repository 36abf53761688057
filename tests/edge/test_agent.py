import io
import time
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from django.db import transaction
from django.utils import timezone

from detection import costs, deployments, exports, silences, status
from detection.models import Agent
from feedback.versions import runs
from harken_edge import agent
from ml_core.errors import Refusal
from ml_core.sound import exported, reading
from plant import machines
from plant.models import Capture, Job
from plant.people import issue_token
from tests import sounds, versions
from tests.sounds import faulty, healthy


def sent(machine):
    return machine.captures.exclude(agent_clip="").order_by("recorded_at")


def page(client, people, url):
    client.force_login(people["admin"], "django.contrib.auth.backends.ModelBackend")
    response = client.get(url)
    assert response.status_code == 200, url
    return response.text


def test_every_clip_gets_the_server_s_verdict_and_few_send_their_sound(watched, station, work):
    paths = station.record(healthy, healthy, sounds.silent, healthy, faulty, faulty, ago_s=60)
    before = [(path.stat().st_mtime_ns, path.read_bytes()) for path in paths]
    station.run()
    live = versions.live(watched, "sound")
    for path, capture in zip(paths, sent(watched), strict=True):
        (expected,), stored = live.model.predict("fan-1", path), capture.predictions.get()
        assert (stored.verdict, stored.problem) == (expected.verdict, expected.problem)
        assert stored.score == expected.score
        assert (stored.version, stored.pricing) == (live.version, live.pricing)
        assert stored.end.timestamp() == pytest.approx(path.stat().st_mtime, abs=1e-3)
        if capture.has_file:
            assert np.array_equal(reading.read(capture.path), reading.read(path))
            assert capture.path.stat().st_size < path.stat().st_size
    assert [c.has_file for c in sent(watched)] == [True, False, False, False, True, True]
    assert before == [(path.stat().st_mtime_ns, path.read_bytes()) for path in paths]
    work()
    alarm = watched.alarms.get()
    assert alarm.shown.explanation.record["output"] == pytest.approx(alarm.shown.score, abs=1e-4)

    station.agent.spool.note(sampled_s=time.time() - 3600)
    station.start()
    station.record(healthy, healthy)
    station.run()
    assert [c.has_file for c in sent(watched)[6:]] == [True, False]
    assert station.line.calls.count("model") == 1


def test_a_new_machine_learns_from_its_agent_which_then_judges(machine, station):
    station.record(*[healthy] * 30, ago_s=60)
    station.run()
    assert sent(machine).with_file().count() == 30
    station.record(healthy, healthy)
    station.run()
    assert [(c.verdict, c.has_file) for c in sent(machine)[30:]] == [
        ("normal", True),
        ("normal", False),
    ]


def test_it_follows_costs_a_promotion_and_a_rollback(watched, station, teach, work, people):
    def judged():
        station.record(healthy)
        station.run()
        return watched.predictions.filter(history=False).order_by("id").last()

    first, deployment = judged(), watched.deployments.get()
    keen = {deployment.id: costs.Sensitivity(limit=0.01)}
    costs.save(replace(costs.sheet(), sensitivity=keen), by=people["admin"])
    assert (first.verdict, (priced := judged()).verdict) == ("normal", "unknown")
    assert priced.pricing.costs.limit == 0.01

    teach(healthy, range(50, 53), "normal")
    run = runs.start("sound", [watched], by=people["admin"])
    work()
    run.refresh_from_db()
    for version in (run.version, first.version):
        with transaction.atomic():
            deployments.deploy(version, [watched])
        assert judged().version == version
    assert station.line.calls.count("model") == 2


def test_lost_answers_restarts_and_a_lost_state_give_one_prediction_a_clip(watched, station):
    station.run()
    station.line.up = False
    paths = station.record(healthy, faulty, healthy)
    station.start()  # with the version that it kept
    station.run()
    paths.pop().unlink()
    for station.line.up in ("one way", True):
        station.start()
        station.run()
        assert sent(watched).count() == 3
    assert station.agent.spool.waiting() == (0, 0)
    paths[0].rename(station.watch / "renamed.wav")
    (fresh := station.state / "fresh").mkdir()
    station.state = fresh
    station.start()
    station.run()
    assert watched.predictions.filter(history=False).count() == sent(watched).count() == 3


def test_flagged_verdicts_pass_a_backlog_and_lone_ones_raise_nothing(watched, station, monkeypatch):
    station.run()
    station.line.up = False
    station.record(*[healthy, healthy, healthy, healthy, faulty] * 3, faulty, ago_s=3600)
    station.run()
    station.line.up, station.agent._retry_at = True, 0
    monkeypatch.setattr(agent, "BATCH", 9)
    station.agent.turn()
    assert (sent(watched).filter(verdict="unknown").count(), watched.alarms.count()) == (3, 0)
    station.agent.turn()
    assert watched.alarms.get().evidence.count() == 2
    assert sent(watched).count() == 16


@pytest.mark.parametrize("doubt", ["other code", "wrong hash", "failed export"])
def test_in_doubt_it_sends_the_sound(doubt, watched, station, monkeypatch, client, people):
    if doubt == "other code":
        other = SimpleNamespace(**vars(exported) | {"fingerprint": lambda: "other"})
        monkeypatch.setattr("harken_edge.agent.exported", other)
        monkeypatch.setattr("harken_edge.judge.exported", other)
    elif doubt == "wrong hash":
        station.line.tamper = lambda route, content: content + b"\0" * 4 * (route == "model")
    else:
        export = exports.of(watched.deployments.get())
        Job.objects.all().delete()
        exports.give_up(export.id, "no room")
    station.record(healthy, healthy)
    station.run()
    assert [(c.verdict, c.has_file) for c in sent(watched)] == [("normal", True)] * 2
    said = {"other code": "another release", "wrong hash": "its hash", "failed export": "no room"}
    assert said[doubt] in page(client, people, "/setup/agents/")


def test_an_answer_that_is_not_harken_s_is_no_receipt(watched, station):
    station.run()
    station.line.tamper = lambda route, content: b"<html>Sign in to the guest network"
    station.record(healthy)
    station.run()
    assert station.agent.spool.waiting() == (1, 1)


def test_a_long_recording_gives_the_server_s_windows_and_sends_only_the_flagged(watched, station):
    parts = [sounds.samples(seed, sounds.FAULT if seed in (7, 8) else None) for seed in range(14)]
    soundfile.write(path := station.watch / "long.flac", np.concatenate(parts), reading.RATE_HZ)
    station.run()
    expected = list(versions.live(watched, "sound").model.predict("fan-1", path))
    assert [(c.score, c.duration_s) for c in sent(watched)] == [
        (window.score, window.end - window.start) for window in expected
    ]
    assert sent(watched)[2].name == "long.flac 0:20"
    assert soundfile.info(io.BytesIO(sent(watched)[2].path.read_bytes())).duration == 10


def test_a_wrong_clock_is_shown_and_corrected(watched, station, monkeypatch, client, people):
    def set_clock(error_s):
        wrong = SimpleNamespace(**vars(time) | {"time": lambda: time.time() + error_s})
        for module in ("agent", "clock", "folder"):
            monkeypatch.setattr(f"harken_edge.{module}.time", wrong)

    set_clock(-86_400 * 3)
    station.start()
    station.record(healthy, ago_s=86_400 * 3 + 20)
    station.run()
    assert "Its clock is 3\N{NO-BREAK SPACE}days slow" in page(client, people, "/setup/agents/")
    station.line.up = False
    station.record(healthy, ago_s=86_400 * 3 + 10)
    station.run()
    set_clock(0)  # as the network comes back
    station.line.up = True
    station.run()
    ages_s = [(timezone.now() - c.time_at(3)).total_seconds() for c in sent(watched)]
    assert ages_s == pytest.approx([20, 10], abs=5)
    assert Agent.objects.get().clock_error_s == 0


def test_a_silent_agent_is_a_data_problem_until_it_calls(watched, station, client, people):
    def fall_silent():
        Agent.objects.update(seen_at=timezone.now() - timedelta(minutes=6))
        silences.report()
        assert status.of([watched])[0].state == "no_data"
        assert watched.alarms.active().get().problem == "the edge agent has gone silent"

    station.run()
    silences.report()
    assert not watched.alarms.exists()
    fall_silent()
    assert "Silent" in page(client, people, "/setup/agents/")
    for url in ("/", f"/machines/{watched.id}/", f"/alarms/{watched.alarms.get().id}/"):
        assert "edge agent has gone silent" in page(client, people, url)
    station.run()
    assert status.of([watched])[0].state == "normal"

    fall_silent()
    client.post("/setup/agents/", {"agent": Agent.objects.get().id})
    assert (status.of([watched])[0].state, Agent.objects.count()) == ("normal", 0)


def test_an_emptied_spool_is_not_taken_for_the_recorder_s_rhythm(watched, station):
    for hours in range(5, -1, -1):
        station.record(healthy, ago_s=3600 * hours)
    station.run()
    assert watched.feeds.get().overdue_at > timezone.now() + timedelta(hours=2.9)


def test_a_first_refusal_ends_it_and_a_later_one_does_not(machine, station, people):
    station.start("another")
    with pytest.raises(Refusal, match="403 This key is not for a machine of that name"):
        station.run()
    station.start()
    station.run()
    station.token = "revoked"
    station.start()
    station.record(healthy)
    station.run()
    assert station.agent.spool.waiting() == (0, 1)

    station.token = issue_token(people["admin"])
    machines.add(machines.described("press"), by=None)
    station.start("press")
    with pytest.raises(Refusal, match="state folder is that of another machine"):
        station.run()
    assert not Capture.objects.exists()
