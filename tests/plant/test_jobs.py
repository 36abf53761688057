import errno
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from ml_core.errors import Refusal
from plant import claims, jobs, workers
from plant.models import Job

TASK = "chores.test"
pytestmark = pytest.mark.django_db


@pytest.fixture
def handle(monkeypatch):
    given_up = []

    def handle(run, batch=None):
        handler = jobs.Handler(run, lambda subject, why: given_up.append((subject, why)), batch)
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
    assert jobs.claim(TASK)[0].subject_id == 1
    jobs.sweep()
    assert not jobs.claim(TASK)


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


def test_a_heartbeat_keeps_the_job_in_hand_and_no_other(handle):
    def long(subject):
        time_passes()
        jobs.renew_leases()
        jobs.sweep()
        seen.update(Job.objects.values_list("subject_id", "status"))

    seen = {}
    handle(long)
    jobs.enqueue(TASK, 1, 2)
    jobs.claim(TASK)  # as if its answer had been lost
    jobs.drain(TASK)
    assert seen == {1: "queued", 2: "running"}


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


def test_a_job_that_has_failed_twice_goes_behind_newer_ones(handle):
    handle(lambda subject: 1 / subject)
    jobs.enqueue(TASK, 0)
    for _ in range(2):
        jobs.drain(TASK)
        time_passes()
    jobs.enqueue(TASK, 1)
    assert jobs.claim(TASK)[0].subject_id == 1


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


def test_a_job_that_becomes_urgent_leaves_the_backlog():
    jobs.enqueue(TASK, 1, 2, backlog=True)
    jobs.enqueue(TASK, 2)
    jobs.enqueue(TASK, 2, backlog=True)
    assert [jobs.claim(TASK)[0].subject_id for _ in range(2)] == [2, 1]


def test_a_batch_is_of_one_task_and_one_urgency_and_costs_three_statements(
    handle, monkeypatch, django_assert_num_queries
):
    done = []
    handle(done.append, batch=3)
    monkeypatch.setitem(jobs.HANDLERS, "chores.other", jobs.Handler(done.append, None))
    jobs.enqueue(TASK, 9, backlog=True)
    jobs.enqueue(TASK, 1)
    jobs.enqueue("chores.other", 7)
    jobs.enqueue(TASK, 2, 3, 4)
    with django_assert_num_queries(4 * 3 + 1):
        assert jobs.drain(TASK, "chores.other") == 6
    assert done == [[1, 2, 3], 7, [4], [9]]
    assert not Job.objects.exists()


def test_a_batch_leaves_other_workers_their_share(handle, monkeypatch):
    handle(print, batch=4)
    monkeypatch.setattr(workers, "sharing", Counter(chores=2))
    monkeypatch.setattr(jobs, "wake", (woken := []).append)
    jobs.enqueue(TASK, *range(10))
    assert [len(jobs.claim(TASK)) for _ in range(5)] == [4, 3, 2, 1, 0]
    assert woken == [TASK] * 4


def test_a_batch_that_fails_is_tried_again_singly_and_at_once(handle):
    def run(subjects):
        if 2 in subjects:
            raise Refusal("not sound")
        done.append(subjects)

    done = []
    given_up = handle(run, batch=8)
    jobs.enqueue(TASK, 1, 2, 3)
    jobs.drain(TASK)
    assert (done, given_up) == ([[1], [3]], [(2, "not sound")])


def test_a_job_that_kills_its_worker_is_given_up_and_its_batch_is_not(handle):
    def run(subjects):
        if 2 in subjects:
            raise SystemExit
        done.extend(Job.objects.filter(status="running").values_list("subject_id", "attempts"))

    done = []
    given_up = handle(run, batch=8)
    jobs.enqueue(TASK, 1, 2, 3)
    for _ in range(1 + jobs.MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            jobs.drain(TASK)
        jobs.release(workers.name())
        jobs.sweep()
        time_passes()
    jobs.drain(TASK)
    assert done == [(1, 1), (3, 1)]
    assert given_up == [(2, "Its worker stopped before the work was done.")]


@pytest.mark.parametrize("outage", [OperationalError(), OSError(errno.ENOSPC, "full")])
def test_an_outage_uses_up_no_attempts(handle, outage):
    def run(subject):
        raise Refusal("it could not be written") from outage

    given_up = handle(run)
    jobs.enqueue(TASK, 1)
    for _ in range(jobs.MAX_ATTEMPTS + 1):
        assert jobs.drain(TASK) == 1
        time_passes()
    assert Job.objects.values_list("status", "attempts").get() == ("queued", 0)
    assert not given_up


def test_a_job_whose_end_cannot_be_noted_is_handed_back_when_the_database_returns(
    handle, monkeypatch
):
    def away(*_):
        raise OperationalError

    handle(print)
    answers = iter([away, away, jobs._hand_back])
    monkeypatch.setattr(claims, "finish", away)
    monkeypatch.setattr(jobs, "_hand_back", lambda taken: next(answers)(taken))
    monkeypatch.setattr(workers, "OUTAGE_PAUSE_S", 0)
    jobs.enqueue(TASK, 1)
    jobs.drain(TASK)
    assert Job.objects.values_list("status", "attempts").get() == ("queued", 0)


def test_leases_that_lapsed_in_an_outage_get_time_to_be_renewed(monkeypatch):
    jobs.enqueue(TASK, 1)
    jobs.claim(TASK)
    time_passes()
    for ago_s, status in [(1, "running"), (60, "queued")]:
        monkeypatch.setattr(workers, "cut_off_at", time.monotonic() - ago_s)
        jobs.sweep()
        assert Job.objects.get().status == status


def test_failing_to_own_up_does_not_stop_the_sweeper(monkeypatch):
    monkeypatch.setitem(jobs.HANDLERS, TASK, jobs.Handler(print, lambda subject, why: 1 / 0))
    jobs.enqueue(TASK, 1, 2)
    Job.objects.update(status="running", attempts=jobs.MAX_ATTEMPTS, worker="gone")
    jobs.sweep()
    assert Job.objects.filter(status="failed").count() == 2


@pytest.mark.production
@pytest.mark.django_db(transaction=True)
def test_a_job_that_is_being_asked_for_again_is_passed_over_until_that_commits():
    def claim_elsewhere():
        try:
            return [job.subject_id for job in jobs.claim(TASK)]
        finally:
            connection.close()

    jobs.enqueue(TASK, 1, 2)
    with ThreadPoolExecutor(1) as other:
        with transaction.atomic():
            jobs.enqueue(TASK, 1)
            assert [other.submit(claim_elsewhere).result(30) for _ in range(2)] == [[2], []]
        assert other.submit(claim_elsewhere).result(30) == [1]
