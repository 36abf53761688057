"""The job table. The database records what is owed; the broker only wakes workers.

A task's name begins with its queue, as in `score.capture`. A job can run more than once, after a
crash or a lapsed lease, so every handler must be harmless to repeat.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from celery import current_app, shared_task
from django.db import close_old_connections, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import workers
from plant.models import Job

LEASE = timedelta(seconds=30)
RETRY_DELAY = timedelta(seconds=2)  # doubled by each failure
MAX_ATTEMPTS = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Handler:
    run: Callable[[int], None]
    give_up: Callable[[int, str], None] | None


HANDLERS: dict[str, Handler] = {}


def register(
    task: str, run: Callable[[int], None], give_up: Callable[[int, str], None] | None = None
) -> None:
    """Have `run(subject_id)` do a task's jobs, and `give_up(subject_id, why)` own up to failure."""
    HANDLERS[task] = Handler(run, give_up)

    @shared_task(name=task)
    def wake_up() -> None:
        close_old_connections()
        drain(*(other for other in HANDLERS if _queue(other) == _queue(task)))


def enqueue(task: str, *subject_ids: int, backlog: bool = False, soon: bool = True) -> None:
    """Record jobs in the caller's transaction, and wake a worker once it commits.

    Unless it is wanted `soon`, a job waits for the next sweep, and gathers its repeats meanwhile.
    """
    rows = [Job(task=task, subject_id=subject_id, backlog=backlog) for subject_id in subject_ids]
    Job.objects.bulk_create(rows, ignore_conflicts=True)
    # With the broker down the request still succeeds, and the sweeper tries again.
    if soon and rows:
        transaction.on_commit(lambda: wake(task), robust=True)


def wake(task: str) -> None:
    current_app.send_task(task, queue=_queue(task), retry=False, ignore_result=True)


def drain(*tasks: str) -> int:
    """Do some tasks' jobs until none is due, and say how many there were."""
    count = 0
    while not workers.stopping.is_set() and (job := claim(*tasks)):
        count += 1
        try:
            HANDLERS[job.task].run(job.subject_id)
        except Refusal as refusal:
            _fail(job, str(refusal), retry=False)
        except Exception as error:
            log.exception("%s %s failed", job.task, job.subject_id)
            _fail(job, f"{type(error).__name__}: {error}")
        else:
            job.delete()
    return count


def claim(*tasks: str) -> Job | None:
    due = Job.objects.filter(task__in=tasks, status=Job.Status.QUEUED, due_at__lte=timezone.now())
    while job := due.order_by("backlog", "id").first():
        won = due.filter(id=job.id, attempts=job.attempts).update(
            status=Job.Status.RUNNING,
            attempts=F("attempts") + 1,
            worker=workers.name(),
            due_at=timezone.now() + LEASE,
        )
        if won:
            job.attempts += 1
            return job
    return None


def renew_leases() -> None:
    held = Job.objects.filter(status=Job.Status.RUNNING, worker=workers.name())
    held.update(due_at=timezone.now() + LEASE)


def release(worker: str) -> None:
    """End the leases of a worker that is known to be gone, so that its jobs need not wait."""
    Job.objects.filter(status=Job.Status.RUNNING, worker=worker).update(due_at=timezone.now())


def sweep() -> None:
    """Take back the jobs of dead workers, and repeat wake-ups that the broker may have lost."""
    due = Job.objects.filter(due_at__lte=timezone.now())
    for job in due.filter(status=Job.Status.RUNNING):
        _fail(job, _("Its worker stopped before the work was done."))
    for task in due.filter(status=Job.Status.QUEUED).values_list("task", flat=True).distinct():
        wake(task)


def _queue(task: str) -> str:
    return task.partition(".")[0]


@transaction.atomic
def _fail(job: Job, why: str, *, retry: bool = True) -> None:
    this_attempt = Job.objects.filter(id=job.id, status=Job.Status.RUNNING, attempts=job.attempts)
    if retry and job.attempts < MAX_ATTEMPTS:
        due_at = timezone.now() + RETRY_DELAY * 2 ** (job.attempts - 1)
        this_attempt.update(status=Job.Status.QUEUED, due_at=due_at, error=why)
    elif this_attempt.update(status=Job.Status.FAILED, error=why) and (
        give_up := HANDLERS[job.task].give_up
    ):
        give_up(job.subject_id, why)
