import pytest

from detection import damage, deployments
from detection.models import Deployment
from harken import worker
from ml_core import storage
from ml_core.errors import Refusal
from plant import files
from plant.models import Job
from tests import sounds


def flip(version):
    path = version.folder / storage.WEIGHTS
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    deployments.loaded.clear()


def test_what_a_damaged_model_stopped_is_scored_once_it_is_repaired(watched, send, work):
    flip(version := deployments.live_version(watched, "sound"))
    capture = send(sounds.healthy)
    assert "damaged" in capture.error
    assert watched.alarms.get().data_problem
    damage.resume()
    assert damage.found() == [version]
    assert Job.objects.get(task="score.capture").status == "failed"

    flip(version)
    damage.resume()
    work()
    capture.refresh_from_db()
    assert (capture.status, capture.verdict, capture.error) == ("scored", "normal", "")
    assert not damage.found()
    assert not Job.objects.exists()


def test_readings_are_scored_once_their_damaged_model_is_no_longer_live(sensed, feed):
    flip(deployments.live_version(sensed, "sensors"))
    feed(60)
    assert Job.objects.get(task="score.readings").status == "failed"
    Deployment.objects.all().delete()
    damage.resume()
    assert Job.objects.get(task="score.readings").status == "queued"


def test_a_worker_that_cannot_see_the_models_does_not_start(watched, settings, tmp_path):
    worker.require_files()
    settings.MODELS_DIR = tmp_path
    with pytest.raises(Refusal, match="HARKEN_HOME"):
        worker.require_files()


def test_before_any_model_a_worker_starts_only_beside_the_servers_folders(
    db, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(worker, "SERVER_WAIT_S", 0)
    settings.MODELS_DIR = tmp_path
    with pytest.raises(Refusal, match="HARKEN_HOME"):
        worker.require_files()
    files.mark_as_served()
    worker.require_files()
    assert not list(files.stored(tmp_path))  # so a backup can still be restored here
