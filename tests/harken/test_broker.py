"""Either broker holds one message for each task, however often it is sent."""

import threading
from pathlib import Path

import pytest
from django.conf import settings

from harken.celery import app
from plant import waking


def waiting(connection, queue):
    messages = iter(lambda: connection.default_channel.basic_get(queue, no_ack=True), None)
    return sorted(message.headers["task"] for message in messages)


@pytest.mark.both_modes
def test_a_task_waits_once_however_often_it_is_sent():
    with app.connection() as connection:
        for task in ["spare.one", "spare.two", "spare.one"] * 3:
            app.send_task(task, queue="spare")
        assert waiting(connection, "spare") == ["spare.one", "spare.two"]
        app.send_task("spare.one", queue="spare")
        assert waiting(connection, "spare") == ["spare.one"]


def test_what_a_killed_worker_or_a_power_cut_leaves_bars_no_message(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "spare-one.spare.msg").touch()
    Path(settings.BROKER_DIR, "emptied.spare.msg").touch()
    app.send_task("spare.one", queue="spare")
    with app.connection() as connection:
        assert waiting(connection, "spare") == ["spare.one"]


def test_a_broker_that_hangs_holds_up_no_caller_and_gathers_no_pile(monkeypatch):
    def hang(task, **_):
        if task == "spare.one":
            sent.append(task)
            reached.set()
            back.wait(30)
            raise ConnectionError

    sent, reached, back = [], threading.Event(), threading.Event()
    monkeypatch.setattr(app, "send_task", hang)
    monkeypatch.setattr(waking, "PAUSE_S", 0)
    waking.wake("spare.one")
    assert reached.wait(30)
    for _ in range(100):
        waking.wake("spare.one")
    back.set()
    waking._sender.submit(int).result()
    assert len(sent) == 2
