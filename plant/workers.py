"""Which workers are alive."""

import os
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db.models import QuerySet

from plant import clock, outages
from plant.models import Worker

QUEUES = ("score", "explain", "train", "chores")
HEARTBEAT = timedelta(seconds=5)
PRESUMED_DEAD = 4 * HEARTBEAT
OUTAGE_PAUSE_S = 1.0

stopping = threading.Event()  # set when this worker should finish its job and take no other
in_hand: Sequence[int] = ()  # the ids of the jobs that it is doing
sharing: Counter[str] = Counter()  # how many served each queue at its last heartbeat
cut_off_at: float | None = None  # when a heartbeat last failed, by time.monotonic()


def name(pid: int | None = None) -> str:
    return f"{pid or os.getpid()}@{socket.gethostname()}"


def beat(queues: Sequence[str]) -> None:
    global sharing
    Worker.objects.update_or_create(
        name=name(), defaults={"queues": list(queues), "seen_at": clock.now()}
    )
    sharing = serving()


def outlast(note: Callable[[], object]) -> None:
    """Write down what has been done, as soon as the database takes it."""
    while True:
        try:
            note()
            return
        except Exception as error:
            if not outages.explains(error) or stopping.wait(OUTAGE_PAUSE_S):
                raise
            outages.reconnect()


def was_cut_off() -> bool:
    """Whether the database was out of reach so lately that others may not have found it again."""
    return cut_off_at is not None and time.monotonic() - cut_off_at < PRESUMED_DEAD.total_seconds()


def stopped_queues() -> list[str]:
    served = serving()
    return [queue for queue in QUEUES if queue not in served]


def forget(worker: str) -> None:
    Worker.objects.filter(name=worker).delete()


def alive() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=clock.now() - PRESUMED_DEAD).order_by("id")


def serving() -> Counter[str]:
    """How many take each queue."""
    return Counter(queue for worker in alive() for queue in worker.queues)
