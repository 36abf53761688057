"""The job table. The database records what is owed; the broker only wakes workers.

A task's name begins with its queue, as in `score.capture`. A job can run more than once, after a
crash or a lapsed lease, so every handler must be harmless to repeat.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from celery import shared_task
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import claims, clock, logs, outages, workers
from plant.claims import LEASE, Claim
from plant.models import Job
from plant.redaction import redact
from plant.waking import queue_of
from plant.waking import wake as wake

RETRY_DELAY = timedelta(seconds=2)  # doubled by each failure
MAX_ATTEMPTS = 5

log = logging.getLogger(__name__)

GiveUp = Callable[[int, str], None]


@dataclass(frozen=True)
class Handler:
    run: Callable[[Any], None]
    give_up: GiveUp | None
    batch: int | None = None


HANDLERS: dict[str, Handler] = {}


def register(
    task: str,
    run: Callable[[int], None] | Callable[[list[int]], None],
    give_up: GiveUp | None = None,
    *,
    batch: int | None = None,
) -> None:
    """Have `run(subject_id)` do a task's jobs, and `give_up(subject_id, why)` own up to failure.

    With `batch`, `run` takes a list of up to so many subjects, oldest first. If it fails, each is
    run again in a list of its own.
    """
    HANDLERS[task] = Handler(run, give_up, batch)

    @shared_task(name=task)
    def wake_up() -> None:
        drain(*(other for other in HANDLERS if queue_of(other) == queue_of(task)))


def enqueue(task: str, *subject_ids: int, backlog: bool = False, soon: bool = True) -> None:
    """Record jobs in the caller's transaction, and wake a worker once it commits.

    Unless it is wanted `soon`, a job waits for the next sweep, and gathers its repeats meanwhile.
    """
    if subject_ids:
        claims.add(task, subject_ids, backlog=backlog)
        if soon:
            transaction.on_commit(lambda: wake(task), robust=True)


@transaction.atomic
def revive(failed: QuerySet[Job]) -> None:
    """Give jobs that were given up a fresh start, behind the work that is new."""
    for job in failed.order_by("id"):
        enqueue(job.task, job.subject_id, backlog=True)
        job.delete()


def drain(*tasks: str) -> int:
    """Do some tasks' jobs until none is due, and say how many there were."""
    count = 0
    while not workers.stopping.is_set() and (taken := claim(*tasks)):
        count += len(taken)
        workers.in_hand = [job.id for job in taken]
        try:
            with logs.about(job=taken[0].task, subjects=[job.subject_id for job in taken]):
                _do(taken)
        finally:
            workers.in_hand = []
    return count


def claim(*tasks: str) -> list[Claim]:
    batches = {task: (task in HANDLERS and HANDLERS[task].batch) or 1 for task in tasks}
    among = max(workers.sharing[queue_of(tasks[0])], 1)
    taken = claims.take(batches, among)
    if taken and among > 1:
        wake(taken[0].task)  # for the others' shares
    return taken


def renew_leases() -> None:
    """Only of what is in hand: a claim whose answer never arrived must lapse."""
    if in_hand := workers.in_hand:
        _running(workers.name()).filter(id__in=in_hand).update(due_at=clock.now() + LEASE)


def release(worker: str) -> int:
    """End the leases of a worker that is known to be gone, and say how many it held."""
    return _running(worker).update(due_at=clock.now())


def sweep() -> None:
    """Take back the jobs of dead workers, and repeat wake-ups that the broker may have lost."""
    if not workers.was_cut_off():  # the living could not renew their leases either
        lapsed = Job.objects.filter(status=Job.Status.RUNNING, due_at__lte=clock.now())
        for job in lapsed.values_list(*Claim._fields):
            _fail(Claim(*job), _("Its worker stopped before the work was done."))
    due = Job.objects.filter(status=Job.Status.QUEUED, due_at__lte=clock.now())
    for task in due.values_list("task", flat=True).distinct():
        wake(task)


def _do(taken: Sequence[Claim]) -> None:
    task, subjects = taken[0].task, [job.subject_id for job in taken]
    handler = HANDLERS[task]
    try:
        handler.run(subjects if handler.batch else subjects[0])
        claims.finish(taken)
    except Exception as error:
        if outages.explains(error):
            log.warning("%s waits for the database or the disk: %s", task, error)
            workers.outlast(lambda: _hand_back(taken))
            return
        if not (refused := isinstance(error, Refusal)):
            log.exception("%s %s failed", task, ", ".join(map(str, subjects)))
        why = str(error) if refused else redact(f"{type(error).__name__}: {error}")
        workers.outlast(
            lambda: [_fail(job, why, retry=not refused or len(taken) > 1) for job in taken]
        )


def _hand_back(taken: Sequence[Claim]) -> None:
    """For a later try, at no cost to the jobs."""
    for job in taken:
        attempts, due_at = max(job.attempts - 1, 0), clock.now() + RETRY_DELAY
        _held(job).update(status=Job.Status.QUEUED, attempts=attempts, due_at=due_at)


@transaction.atomic
def _fail(job: Claim, why: str, *, retry: bool = True) -> None:
    if retry and not job.attempts:  # another of its batch may be to blame
        _held(job).update(status=Job.Status.QUEUED, due_at=clock.now())
    elif retry and job.attempts < MAX_ATTEMPTS:
        due_at = clock.now() + RETRY_DELAY * 2 ** (job.attempts - 1)
        # One that keeps crashing its worker must not be the first that each new worker takes.
        behind = {"backlog": True} if job.attempts > 1 else {}
        _held(job).update(status=Job.Status.QUEUED, due_at=due_at, error=why, **behind)
    elif _held(job).update(status=Job.Status.FAILED, error=why):
        _give_up(job, why)


def _give_up(job: Claim, why: str) -> None:
    log.warning("%s %s is given up: %s", job.task, job.subject_id, why)
    if (handler := HANDLERS.get(job.task)) and handler.give_up:
        try:
            with transaction.atomic():
                handler.give_up(job.subject_id, why)
        except Exception as error:  # or the sweeper would stumble here for ever
            if outages.explains(error):
                raise
            log.exception("%s %s could not be marked as failed", job.task, job.subject_id)


def _running(worker: str) -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.RUNNING, worker=worker)


def _held(job: Claim) -> QuerySet[Job]:
    """Nothing, if it has been taken back meanwhile."""
    return _running(job.worker).filter(id=job.id, attempts=job.attempts)
