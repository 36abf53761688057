"""What each queue holds, and who serves it."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Min, QuerySet

from plant import audit, clock, jobs, people, workers
from plant.models import Action, Housekeeping, Job, Role, User
from plant.waking import queue_of


@dataclass
class Queue:
    name: str
    workers: int = 0
    waiting: int = 0
    backlog: int = 0  # such as imported history, which waits for all else
    running: int = 0
    failed: int = 0
    waited_s: float = 0  # by the job that has been due for longest, the backlog apart


def survey() -> list[Queue]:
    served, now = workers.serving(), clock.now()
    queues = {name: Queue(name, served[name]) for name in workers.QUEUES}
    grouped = Job.objects.values_list("task", "status", "backlog")
    for task, status, backlog, count, due_at in grouped.annotate(Count("id"), Min("due_at")):
        queue = queues.setdefault(queue_of(task), Queue(queue_of(task)))
        if status == Job.Status.FAILED:
            queue.failed += count
        elif status == Job.Status.RUNNING:
            queue.running += count
        elif backlog:
            queue.backlog += count
        else:
            queue.waiting += count
            queue.waited_s = max(queue.waited_s, (now - due_at).total_seconds())
    return list(queues.values())


def given_up() -> QuerySet[Job]:
    return Job.objects.filter(status=Job.Status.FAILED)


@transaction.atomic
def retry(task: str, *, by: User | None) -> int:
    """Give a task's given-up jobs a fresh set of attempts. Says how many there were."""
    people.require(by, Role.ADMIN)
    if count := (failed := given_up().filter(task=task)).count():
        jobs.revive(failed)
        audit.record(Action.JOB_RETRIED, Housekeeping.get(), by=by, detail=f"{task} ({count})")
    return count
