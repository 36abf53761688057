"""Going through the machines in turns, with the time that verdicts leave.

A low priority is not enough: the process still shares a core's other thread, a container's quota
and SQLite's one writer with the workers.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

from detection.models import Deployment
from plant import captures, clock, readings, workers
from plant.models import Job

TURN_S = 20  # then other work on the queue has its turn
LATE, LOOK_EVERY_S = timedelta(seconds=2), 1


def turn(due: Iterable[Deployment], ask_again: Callable[[], object]) -> Iterator[Deployment]:
    """As many as fit. It rests while verdicts are late, but always gives one."""
    until = time.monotonic() + TURN_S
    for deployment in due:
        if time.monotonic() > until:
            ask_again()
            return
        yield deployment
        while time.monotonic() <= until and _verdicts_are_late():
            time.sleep(LOOK_EVERY_S)


def _verdicts_are_late() -> bool:
    """With no worker to give them, a rest would help no one."""
    live = Job.objects.filter(task__in=[captures.SCORE, readings.SCORE], backlog=False)
    late = live.filter(status=Job.Status.QUEUED, due_at__lt=clock.now() - LATE)
    return late.exists() and "score" not in workers.stopped_queues()
