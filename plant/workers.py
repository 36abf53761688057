"""Which workers are alive."""

import os
import socket
import threading
from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from plant.models import Worker

QUEUES = ("score", "explain", "train", "chores")
HEARTBEAT = timedelta(seconds=5)
PRESUMED_DEAD = 4 * HEARTBEAT

stopping = threading.Event()  # set when this worker should finish its job and take no other


def name(pid: int | None = None) -> str:
    return f"{pid or os.getpid()}@{socket.gethostname()}"


def beat(queues: Sequence[str]) -> None:
    Worker.objects.update_or_create(
        name=name(), defaults={"queues": list(queues), "seen_at": timezone.now()}
    )


def stopped_queues() -> list[str]:
    alive = Worker.objects.filter(seen_at__gt=timezone.now() - PRESUMED_DEAD)
    served = {queue for worker in alive for queue in worker.queues}
    return [queue for queue in QUEUES if queue not in served]


def forget(worker: str) -> None:
    Worker.objects.filter(name=worker).delete()


def forget_all() -> None:
    """Start afresh. Workers that are in fact alive are back at their next heartbeat."""
    Worker.objects.all().delete()
