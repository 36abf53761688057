"""Waking workers from a thread aside, so that a slow or absent broker holds up no request."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from celery import current_app

PAUSE_S = 0.1  # after a round of wake-ups, in which the next ones gather

log = logging.getLogger(__name__)
_sender = ThreadPoolExecutor(1, "waking")  # a command that ends waits for it
_lock = threading.Lock()
_wanted: set[str] = set()
_failing = threading.Event()


def wake(task: str) -> None:
    """Have a worker look at this task's queue. If that fails, the sweeper tries again."""
    with _lock:
        if not _wanted:
            _sender.submit(_send)
        _wanted.add(task)


def queue_of(task: str) -> str:
    return task.partition(".")[0]


def _send() -> None:
    with _lock:
        tasks = list(_wanted)
        _wanted.clear()
    try:
        for task in tasks:
            current_app.send_task(task, queue=queue_of(task), retry=False, ignore_result=True)
    except Exception as error:
        if not _failing.is_set():
            log.warning("Workers cannot be woken (%s); their jobs are kept", type(error).__name__)
        _failing.set()
    else:
        _failing.clear()
    time.sleep(PAUSE_S)
