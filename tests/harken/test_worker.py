import socket
import sys
from types import SimpleNamespace

import pytest
from kombu import Connection

from harken import worker
from harken.celery import app
from ml_core.errors import Refusal
from plant import workers


@pytest.fixture
def beat_once(monkeypatch, db):
    def beat_once():
        with pytest.raises(SystemExit):
            worker._beat("score")

    monkeypatch.setattr(worker, "time", SimpleNamespace(sleep=sys.exit))
    monkeypatch.setattr(workers, "sharing", workers.sharing)
    return beat_once


def test_a_worker_that_cannot_reach_its_broker_counts_as_stopped(beat_once, monkeypatch):
    beat_once()
    assert "score" not in workers.stopped_queues()
    monkeypatch.setattr(app, "connection", lambda: Connection(f"redis://127.0.0.1:{port}"))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        beat_once()
    assert "score" in workers.stopped_queues()


def test_a_worker_without_the_device_that_it_was_given_takes_no_job(settings):
    settings.DEVICE = "cuda:99"
    with pytest.raises(Refusal, match="no device cuda:99"):
        worker.run("score")
