"""Clearing away what a crash left, and nothing that another process is using."""

import math
import shutil
import socket
import time
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import Error

from plant import workers
from plant.models import Worker


def clear() -> None:
    """As far as it can: even on a full disk Harken must start, to say what is wrong."""
    with suppress(OSError):
        _remove_files()
    with suppress(Error):
        _forget_the_dead()


def _forget_the_dead() -> None:
    """This host's workers from before a crash. Any others may be another launcher's."""
    running_since = {
        workers.name(process.pid): process.info["create_time"] or 0
        for process in psutil.process_iter(["create_time", "status"])
        if process.info["status"] != psutil.STATUS_ZOMBIE
    }
    for worker in Worker.objects.filter(name__endswith=f"@{socket.gethostname()}"):
        if running_since.get(worker.name, math.inf) > worker.seen_at.timestamp():
            workers.forget(worker.name)


def _remove_files() -> None:
    # A power cut can leave a message empty. The sweeper sends again whatever is owed.
    for message in settings.BROKER_DIR.glob("*.msg"):
        message.unlink(missing_ok=True)
    clear_scratch()


def clear_scratch() -> None:
    a_day_ago = time.time() - 86_400  # an import or a worker may be using the newer ones
    for leftover in [*settings.SCRATCH_DIR.glob("*"), *settings.BROKER_DIR.glob("*.draft")]:
        with suppress(OSError):
            if leftover.stat().st_mtime < a_day_ago:
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
