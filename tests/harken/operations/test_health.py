"""The health checks, as the system page and the doctor give them."""

import os
import subprocess
import sys
from argparse import Namespace
from datetime import timedelta

import pytest
from django.utils import timezone

from harken.commands import doctor
from harken.operations import health, usage
from harken.operations.findings import Level
from plant import audit, disk, workers
from plant.models import Action, AuditEntry, Housekeeping, Job, Retention
from tests.aged import go_live
from tests.services import free_port


@pytest.fixture
def well(machine, monkeypatch):
    monkeypatch.setattr(disk, "space", lambda *_: disk.Space(100 * disk.GB, 50 * disk.GB, disk.GB))
    workers.beat(workers.QUEUES)
    audit.record(Action.BACKED_UP, machine)
    return machine


def troubles():
    return [(each.level, each.what) for each in health.examine() if each.level]


def owe(**fields):
    return Job.objects.create(**{"task": "score.capture", "subject_id": 1} | fields)


def ago(**length):
    return timezone.now() - timedelta(**length)


TROUBLES = {
    "No worker takes these queues: explain,train,chores.": lambda _m: workers.beat(["score"]),
    "nothing is watched": lambda _m: workers.forget(workers.name()),
    "The score queue is 10": lambda _m: owe(due_at=ago(minutes=10)),
    "1 job was given up": lambda _m: owe(status="failed"),
    "missing or damaged": lambda machine: go_live(machine, "sound"),
    "The clock has gone back": lambda _m: AuditEntry.objects.update(at=ago(days=-1)),
    "could not be removed: redis://***@a": lambda _m: Housekeeping.note(error="redis://:b@a"),
}


@pytest.mark.parametrize("said", TROUBLES)
def test_each_trouble_is_named_alone(well, said):
    assert troubles() == []
    TROUBLES[said](well)
    [(level, what)] = troubles()
    assert level == Level.PROBLEM
    assert said in what


def test_an_old_backup_and_a_filling_disk_are_warnings(well):
    AuditEntry.objects.update(at=ago(days=9))
    Housekeeping.note(used=[[0, 36 * disk.GB], [2 * usage.DAY_S, 50 * disk.GB]])
    (first, filling), (second, backup) = troubles()
    assert first == second == Level.WARNING
    assert filling.endswith("It runs short in about 7 days.")
    assert backup.startswith("The last backup")


def test_a_key_that_others_can_read_is_a_problem(well, settings, tmp_path):
    settings.HOME = tmp_path
    (tmp_path / "secret-key").touch()
    (tmp_path / "secret-key").chmod(0o644)
    assert troubles() == [(Level.PROBLEM, "File permissions let others at secret-key.")]


def test_the_page_shows_why_jobs_were_given_up_and_tries_them_again(well, people, client):
    owe(status="failed", error="OSError: <b> postgres://me:s3cret@db")
    client.force_login(people["admin"])
    assert "OSError: &lt;b&gt; postgres://***@db" in client.get("/setup/system/").text
    assert client.post("/setup/system/", {"retry": "score.capture"}).status_code == 302
    assert list(Job.objects.values_list("status", "attempts")) == [("queued", 0)]


def test_the_page_reads_the_models_only_on_request(watched, people, client):
    (watched.deployments.get().version.folder / "weights.safetensors").write_bytes(b"damaged")
    client.force_login(people["admin"])
    usual, thorough = (
        client.get(f"/setup/system/{q}").context["troubles"] for q in ("", "?models")
    )
    assert len(thorough) == len(usual) + 1


def test_the_page_changes_retention_but_never_to_nothing(well, people, client):
    client.force_login(people["admin"])
    form = client.get("/setup/system/").context["form"]
    usual = {field.name: field.value() for field in form}
    assert client.post("/setup/system/", usual | {"readings_days": 0}).status_code == 400
    assert client.post("/setup/system/", usual | {"clips_days": 3}).status_code == 302
    assert (Retention.get().readings_days, Retention.get().clips_days) == (397, 3)


def test_admins_see_on_every_page_that_the_disk_ran_short(well, people, client):
    Housekeeping.note(short_at=timezone.now())
    for role in ("admin", "operator"):
        client.force_login(people[role])
        assert ("has run short" in client.get("/").text) == (role == "admin")


def examined(tmp_path, **env):
    env = os.environ | {"HARKEN_HOME": str(tmp_path)} | env
    command = [sys.executable, "-m", "harken", "doctor"]
    done = subprocess.run(command, env=env, text=True, capture_output=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stdout


def test_the_doctor_names_each_service_that_is_away(tmp_path):
    nowhere = f"me:s3cret@127.0.0.1:{free_port()}/0"
    said = examined(tmp_path, DATABASE_URL=f"postgres://{nowhere}", REDIS_URL=f"redis://{nowhere}")
    database, redis = (line for line in said.splitlines() if line.startswith("PROBLEM"))
    assert all(word in database for word in ("PostgreSQL", "refused"))
    assert all(word in redis for word in ("Redis", "refused"))
    assert "s3cret" not in said


def test_the_doctor_names_a_bad_setting(tmp_path):
    assert examined(tmp_path, HARKEN_TIME_ZONE="Mars").startswith("PROBLEM  HARKEN_TIME_ZONE")


def test_the_doctor_names_a_missing_extra(monkeypatch, capsys):
    monkeypatch.setenv("DATABASE_URL", "postgres://db/harken")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.setattr(doctor.logging, "disable", lambda _level: None)
    with pytest.raises(SystemExit, match="problems found: 1"):
        doctor.run(Namespace())
    assert 'pip install "harken[production]"' in capsys.readouterr().out
