"""What an installation holds, told in ways that do not depend on how a version stores it."""

import hashlib
import json
import lzma
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests import readings

FOLDER = Path(__file__).parent
FAN, PUMP = "simulated fan", "simulated pump"
LISTS = {
    "machines": ("name",),
    "captures": ("id", "machine", "status", "verdict", "faults", "score"),
    "predictions": ("start", "end", "verdict", "faults", "score"),
    "alarms": ("id", "machine", "state", "verdict", "faults"),
    "labels": ("id", "machine", "statement", "faults", "start", "end"),
    "model-versions": ("id", "kind", "live"),
    "training-runs": ("id", "status", "model_version"),
}


def backups():
    """Of each version, the oldest first."""
    return sorted(FOLDER.glob("*.tar.xz"), key=lambda path: [*map(int, path.name.split(".")[:3])])


def beside(backup):
    return backup.with_name(backup.name.replace(".tar.xz", ".json"))


def unpacked(backup, folder):
    """The backup as `harken backup` wrote it, and what was known of its installation."""
    (plain := folder / backup.stem).write_bytes(lzma.decompress(backup.read_bytes()))
    return plain, json.loads(beside(backup).read_text())


def client(token):
    from rest_framework.test import APIClient

    return APIClient(headers={"Authorization": f"Bearer {token}"})


def shown(token):
    from detection.models import Comment
    from feedback.models import Review
    from plant.models import Capture, Machine
    from plant.stored import Stored

    api, found = client(token), {}
    for name, fields in LISTS.items():
        found[name], url = [], f"/api/v1/{name}/"
        while url:
            page = api.get(url).json()
            found[name] += [[each[field] for field in fields] for each in page["results"]]
            url = page["next"]
    stored = Stored(Machine.objects.get(name=PUMP).id)
    table = stored.table(stored.span())
    reviews = Review.objects.order_by("id")
    return found | {
        "readings": [len(table), *table.channels, _hash(table.times_us.tobytes())],
        "values": _hash(table.values.astype("<f8").tobytes()),
        "files": [_hash(each.path.read_bytes()) for each in Capture.objects.order_by("id")],
        "comments": [[each.text, _hash(each.path.read_bytes())] for each in Comment.objects.all()],
        "reviews": [[each.author.username, each.decision, each.state] for each in reviews],
    }


@contextmanager
def worker(skip=()):
    """Yields what does the jobs that are due in this process, training included."""
    from feedback.checkups import rounds
    from feedback.replaying import replays
    from feedback.versions import runs, training
    from harken.celery import app
    from plant import jobs

    def work():
        while jobs.drain(*jobs.HANDLERS.keys() - {replays.REFRESH, rounds.EXAMINE, *skip}):
            pass

    app.loader.import_default_modules()
    with mock.patch.dict(jobs.HANDLERS, {runs.TRAIN: jobs.Handler(training.train, runs.fail)}):
        yield work


def _hash(content):
    return hashlib.sha256(content).hexdigest()[:16]


def judged(token):
    """Sends a healthy clip, a faulty one and the pump's readings again, as new data."""
    from detection.alarms import EXPLAIN
    from plant.models import Capture, Machine
    from plant.stored import Stored

    api, began = client(token), datetime.now(UTC)
    fed = Capture.objects.filter(machine__name=FAN, source=Capture.Source.FEED).order_by("id")
    sent = []
    for earlier in (fed.first(), fed.last()):
        file = SimpleUploadedFile("again.ogg", earlier.path.read_bytes())
        body = {"machine": FAN, "file": file, "recorded_at": began.isoformat()}
        sent.append(api.post("/api/v1/captures/", body).json()["id"])
    stored = Stored(Machine.objects.get(name=PUMP).id, fed_only=True)
    table = stored.table(stored.span())
    # Into the minutes ahead, which nothing stored can have reached.
    shift_us = round((began.timestamp() // 60 + 1) * 60 * 1e6) - table.times_us[0]
    rows = readings.records(replace(table, times_us=table.times_us + shift_us))
    body = {"machine": PUMP, "rows": rows}
    assert api.post("/api/v1/readings/", body, format="json").status_code == 202
    with worker(skip=[EXPLAIN]) as work:
        work()

    clips = [api.get(f"/api/v1/captures/{id}/").json() for id in sent]
    windows = api.get("/api/v1/predictions/", {"machine": PUMP}).json()["results"][:80]
    assert datetime.fromisoformat(windows[-1]["end"]) > began
    return {
        "verdicts": [each["verdict"] for each in (*clips, *windows)],
        "scores": [each["score"] for each in (*clips, *windows)],
    }


def assert_judges_as_before(known):
    now, before = judged(known["token"]), known["judged"]
    assert now["verdicts"] == before["verdicts"], now
    assert now["scores"] == pytest.approx(before["scores"], rel=0.01, abs=0.01), now
