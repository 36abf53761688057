"""A plant inside the test's own process. tests/live has the one with real workers."""

import itertools

import pytest

from tests import readings, sounds

pytest_plugins = ["tests.modes", "tests.transactions"]


@pytest.fixture(autouse=True)
def _clock():
    readings.Clock.set()


@pytest.fixture
def people(db):
    from plant import people
    from plant.models import Role

    roles = {**{role.value: role for role in Role}, "second": Role.SUPERVISOR}
    return {name: people.add(name, role, "a long password") for name, role in roles.items()}


@pytest.fixture
def work(db, monkeypatch):
    """Does every job that is due, training included, in this process."""
    from feedback.checkups import examining, rounds
    from feedback.replaying import replays
    from feedback.versions import runs, training
    from harken.celery import app
    from plant import jobs

    app.loader.import_default_modules()
    monkeypatch.setitem(jobs.HANDLERS, runs.TRAIN, jobs.Handler(training.train, runs.fail))
    monkeypatch.setitem(jobs.HANDLERS, replays.REFRESH, jobs.Handler(replays.refresh, None))
    monkeypatch.setitem(jobs.HANDLERS, rounds.EXAMINE, jobs.Handler(examining.take_a_turn, None))

    def work(*, skip=()):
        while sum(jobs.drain(task) for task in jobs.HANDLERS if task not in skip):
            pass

    return work


@pytest.fixture
def machine(db):
    """A machine with no data."""
    from plant import machines

    return machines.add(machines.described("fan-1"), by=None)


@pytest.fixture
def teach(db, tmp_path):
    """Imports clips for fan-1."""
    from feedback.imports import importing
    from ml_core.examples import Example

    def teach(make, seeds, *labels, machine="fan-1"):
        paths = sounds.write(tmp_path / "taught", make, seeds)
        examples = [Example(path.name, path, machine, labels, path.name) for path in paths]
        return importing.import_examples(examples, by=None)

    return teach


@pytest.fixture
def watched(machine, teach, work):
    """A machine whose baseline is live."""
    teach(sounds.healthy, range(30), "normal")
    work()
    return machine


@pytest.fixture
def send(machine, work, tmp_path):
    """Sends fan-1 a new clip and has it scored."""
    from detection.alarms import EXPLAIN
    from plant import captures

    seeds = itertools.count(1000)

    def send(make, **options):
        [path] = sounds.write(tmp_path / "sent", make, [next(seeds)])
        capture = captures.receive(machine, path, name=path.name, **options)
        work(skip=[EXPLAIN])
        capture.refresh_from_db()
        return capture

    return send


@pytest.fixture
def alarm(watched, send):
    send(sounds.faulty)
    send(sounds.faulty)
    return watched.alarms.get()


@pytest.fixture
def api(people):
    """`api("admin").post("machines/", {...})`"""
    from rest_framework.test import APIClient

    from plant import people as service

    class Client(APIClient):
        def __init__(self, name):
            super().__init__()
            self.default_format = "json"
            self.credentials(HTTP_AUTHORIZATION=f"Bearer {service.issue_token(people[name])}")

        def generic(self, method, path, *args, **kwargs):
            return super().generic(method, f"/api/v1/{path}", *args, **kwargs)

    return Client


@pytest.fixture
def bring(db, tmp_path):
    """Imports a table of readings for fan-1."""
    from feedback.imports import table_imports
    from ml_core.examples import Example

    numbers = itertools.count()

    def bring(table, *labels, machine="fan-1", **options):
        path = readings.write(tmp_path / f"table-{next(numbers)}.csv", table)
        example = Example(path.name, path, machine, labels, path.name)
        return table_imports.import_files([example], **options)

    return bring


@pytest.fixture
def sensed(machine, bring, work):
    """A machine whose baseline is live on its readings, learned a day ago at full speed."""

    bring(readings.pump(readings.ago(86_400), 1500), "normal", context=[readings.SPEED])
    work()
    return machine


@pytest.fixture
def feed(machine, work):
    """`feed(60, fault="imbalance")` sends fan-1 its next rows, from three hours ago on."""
    from detection.alarms import EXPLAIN
    from plant import readings as service

    clock = [readings.ago(3 * 3600)]

    def feed(rows, after_s=0, **options):
        table = readings.pump(clock[0] + after_s, rows, **options)
        clock[0] += after_s + rows
        service.receive(machine, table)
        work(skip=[EXPLAIN])
        return table

    return feed


@pytest.fixture
def shift(machine, monkeypatch):
    """`shift.hear("..xx")` gives fan-1 verdicts, and `shift.wait(hours=2)` moves the clock."""
    from tests.shifts import Shift

    return Shift(machine, monkeypatch)
