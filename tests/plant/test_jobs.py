from datetime import timedelta

import pytest
from django.utils import timezone

from ml_core.errors import Refusal
from plant import jobs, workers
from plant.models import Job

TASK = "chores.test"
pytestmark = pytest.mark.django_db


@pytest.fixture
def handle(monkeypatch):
    given_up = []

    def handle(run):
        handler = jobs.Handler(run, lambda subject, why: given_up.append((subject, why)))
        monkeypatch.setitem(jobs.HANDLERS, TASK, handler)
        return given_up

    return handle


def time_passes():
    Job.objects.update(due_at=timezone.now() - timedelta(seconds=1))


def test_a_job_that_is_owed_twice_is_done_once(handle):
    done = []
    handle(done.append)
    jobs.enqueue(TASK, 1)
    jobs.enqueue(TASK, 1, 2)
    jobs.drain(TASK)
    assert done == [1, 2]
    assert not Job.objects.exists()


def test_backlog_waits_for_other_jobs(handle):
    done = []
    handle(done.append)
    jobs.enqueue(TASK, 1, backlog=True)
    jobs.enqueue(TASK, 2)
    jobs.drain(TASK)
    assert done == [2, 1]


def test_a_claimed_job_is_not_claimed_again():
    jobs.enqueue(TASK, 1)
    assert jobs.claim(TASK).subject_id == 1
    jobs.sweep()
    assert jobs.claim(TASK) is None


def test_the_job_of_a_dead_worker_is_taken_back(handle):
    done = []
    handle(done.append)
    jobs.enqueue(TASK, 1)
    jobs.claim(TASK)
    jobs.release(workers.name())
    jobs.sweep()
    time_passes()
    jobs.drain(TASK)
    assert done == [1]


def test_a_heartbeat_keeps_a_long_job():
    jobs.enqueue(TASK, 1)
    jobs.claim(TASK)
    time_passes()
    jobs.renew_leases()
    jobs.sweep()
    assert Job.objects.get().status == "running"


def test_a_job_that_keeps_failing_is_given_up_visibly_and_blocks_no_other(handle):
    done = []
    given_up = handle(lambda subject: done.append(1 / subject))
    jobs.enqueue(TASK, 0, 1)
    for _ in range(jobs.MAX_ATTEMPTS + 2):
        jobs.drain(TASK)
        time_passes()
    assert done == [1]
    assert given_up == [(0, "ZeroDivisionError: division by zero")]
    assert Job.objects.get().attempts == jobs.MAX_ATTEMPTS


def test_a_refusal_is_not_retried(handle):
    def refuse(subject):
        raise Refusal("not sound")

    given_up = handle(refuse)
    jobs.enqueue(TASK, 1)
    jobs.drain(TASK)
    assert given_up == [(1, "not sound")]


def test_a_job_is_kept_while_the_broker_is_down(monkeypatch, django_capture_on_commit_callbacks):
    def down(task):
        raise ConnectionError

    monkeypatch.setattr(jobs, "wake", down)
    with django_capture_on_commit_callbacks(execute=True):
        jobs.enqueue(TASK, 1)
    woken = []
    monkeypatch.setattr(jobs, "wake", woken.append)
    jobs.sweep()
    assert woken == [TASK]
