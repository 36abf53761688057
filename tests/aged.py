"""Old clips and readings, written straight into the database and the folders."""

import itertools
import os
from datetime import timedelta

import pytest
from django.conf import settings
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from detection.models import ModelVersion, Prediction
from plant import blocks, files
from plant.models import Capture
from tests.readings import pump

_numbers = itertools.count()


def ago(days, minutes=0):
    """Some minutes after the start of an hour that is at least so many days past."""
    hour = timezone.now().replace(minute=0, second=0, microsecond=0) - timedelta(days, hours=1)
    return hour + timedelta(minutes=minutes)


def age(path, at):
    os.utime(path, (at.timestamp(), at.timestamp()))
    return path


def go_live(machine, *kinds):
    """With a version that has no model behind it."""
    for kind in kinds:
        name = f"none-{next(_numbers)}"
        version = ModelVersion.objects.create(kind=kind, folder_name=name, miss_cost=10)
        machine.deployments.create(kind=kind, version=version)


def clip(machine, at, verdict="normal", content=None, **fields):
    sha256 = files.keep_bytes(content or b"clip %d" % next(_numbers))
    age(files.path_of(sha256), at)
    usual = {"source": "feed", "status": "scored", "received_at": at, "duration_s": 10}
    capture = machine.captures.create(
        sha256=sha256, recorded_at=at, timed=True, verdict=verdict, **usual | fields
    )
    if verdict:
        machine.predictions.create(
            capture=capture,
            kind=capture.kind,
            verdict=verdict,
            score=0.5,
            history=capture.imported,
            **{"start": at, "end": at + timedelta(seconds=10), "start_s": 0, "end_s": 10},
        )
    return capture


def is_kept(capture):
    """Its record and its file must agree."""
    recorded = Capture.objects.with_file().filter(id=capture.id).exists()
    assert files.path_of(capture.sha256).exists() == recorded
    return recorded


def block(machine, at):
    folder = settings.READINGS_DIR / f"machine-{machine.id}"
    made = blocks.filed(pump(int(at.timestamp()), 60), folder)
    made.machine, made.received_at = machine, at
    made.save()
    age(made.path, at)
    return made


def window(machine, at):
    start = at - timedelta(seconds=30)
    times = {"start": start, "end": at, "start_s": start.timestamp(), "end_s": at.timestamp()}
    return Prediction.objects.create(
        machine=machine, kind="sensors", verdict="normal", score=0.5, **times
    )


@pytest.fixture
def old(machine, settings, tmp_path):
    """A watched machine, with folders to itself."""
    for name in ("CAPTURES_DIR", "READINGS_DIR", "MODELS_DIR"):
        setattr(settings, name, tmp_path / name)
        (tmp_path / name).mkdir()
    MigrationRecorder.Migration.objects.update(applied=ago(5000))
    go_live(machine, "sound", "photo", "sensors")
    return machine
