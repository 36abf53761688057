"""What each earlier version stored: see tests/stored/make.py."""

import shutil

import pytest
from django.test import Client

from detection.models import Alarm, Comment, ModelVersion
from explain.models import Explanation
from feedback.models import TrainingRun
from plant.models import Capture, Machine
from tests.stored import facts


def pages():
    yield from ("/", "/alarms/", "/approvals/", "/faults/", "/models/", "/reports/", "/audit/")
    for pattern, model in {
        "/machines/{}/": Machine,
        "/alarms/{}/": Alarm,
        "/comments/{}/photo.jpg": Comment,
        "/models/runs/{}/": TrainingRun,
        "/models/versions/{}/": ModelVersion,
    }.items():
        yield from (pattern.format(each.id) for each in model.objects.all())
    yield f"/machines/{Machine.objects.get(name=facts.PUMP).id}/timeline.json"
    for kind in ("sound", "photo"):
        yield f"/clips/{Capture.objects.filter(kind=kind).first().id}/"
    for explanation in Explanation.objects.all():
        yield f"/evidence/{explanation.prediction_id}/figures.json"


@pytest.mark.parametrize("backup", facts.backups(), ids=lambda backup: backup.name)
def test_this_version_opens_it(backup, restored, installation, settings, tmp_path):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.PBKDF2PasswordHasher"]
    home, known = restored(backup)
    with installation(shutil.copytree(home, tmp_path / "home")):
        assert facts.shown(known["token"]) == known["shown"]

        browser = Client()
        browser.post("/login/", {"username": "admin", "password": known["password"]})
        failed = [url for url in pages() if browser.get(url).status_code != 200]
        assert not failed
        assert Explanation.objects.count() >= 2

        facts.assert_judges_as_before(known)
