from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone

from feedback import spare_time
from plant import jobs, readings
from plant.models import Job, Worker


@pytest.fixture
def turn(db, monkeypatch):
    """Gives how many of 30 it got through at a second each, and whether it asked for another."""
    clock = SimpleNamespace(now_s=0)
    clock.monotonic = lambda: clock.now_s
    clock.sleep = lambda seconds: setattr(clock, "now_s", clock.now_s + seconds)
    monkeypatch.setattr(spare_time, "time", clock)

    def turn():
        asked = []
        done = [clock.sleep(1) for _ in spare_time.turn(range(30), lambda: asked.append(1))]
        return len(done), bool(asked)

    return turn


@pytest.mark.parametrize(
    ("waited_s", "backlog", "served", "done"),
    [(5, False, True, 1), (0, False, True, 21), (5, True, True, 21), (5, False, False, 21)],
)
def test_a_turn_rests_while_live_verdicts_are_late(turn, waited_s, backlog, served, done):
    jobs.enqueue(readings.SCORE, 1, backlog=backlog)
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=waited_s))
    Worker.objects.create(name="w", queues=["score"] * served, seen_at=timezone.now())
    assert turn() == (done, True)
