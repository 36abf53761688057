from datetime import timedelta

import pytest
from django.utils import timezone

from detection import alarms
from detection.notifications import delivery, news, outbox, recipients
from plant import jobs, machines
from tests import endpoints
from tests.detection.test_watching import hear  # noqa: F401


@pytest.fixture
def web():
    with endpoints.serving() as server:
        yield server


@pytest.fixture
def later(monkeypatch):
    """`later(minutes=15)` moves the clock on."""
    now, ahead = timezone.now, [timedelta()]
    monkeypatch.setattr(timezone, "now", lambda: now() + ahead[0])

    def later(**length):
        ahead[0] += timedelta(**length)

    return later


@pytest.fixture
def tick(work, later):
    """Moves the clock on, and does what the chores worker then would, in this thread."""

    def tick(**length):
        jobs.drain(alarms.NOTIFY)
        later(**length or {"seconds": 5})
        news.catch_up()
        news.escalate_unheeded()
        later(seconds=5 if length else 0)  # past the wait for a sentence
        for recipient in outbox.claim():
            delivery.take_turn(recipient)

    return tick


@pytest.fixture
def add(db, web):
    def add(name="Shift", url=None, **choices):
        return recipients.save(by=None, name=name, url=url or web.url, **choices)

    return add


@pytest.fixture
def trouble(db):
    """Raises an alarm on a new machine."""

    def trouble(name="pump-1", clear=True, **described):
        machine = machines.add(machines.described(name, **described), by=None)
        now = timezone.now()
        prediction = machine.predictions.create(
            start=now, end=now, start_s=0, end_s=1, verdict="unknown", score=2, clear=clear
        )
        return alarms.raise_fault([prediction], prediction)

    return trouble
