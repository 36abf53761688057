"""One Celery worker, with the heartbeat that keeps its leases and shows that it is alive."""

import logging
import os
import threading
import time
import warnings
from collections.abc import Sequence

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import DatabaseError, connection

from harken.celery import app
from plant import jobs, workers

log = logging.getLogger(__name__)


def run(queues: Sequence[str]) -> None:
    if "score" in queues or "explain" in queues:
        from ml_core.model import warm_up

        warm_up(explain="explain" in queues, device=settings.DEVICE)

    heart = threading.Thread(target=_beat, args=[queues], daemon=True)
    signals.worker_ready.connect(lambda **_: heart.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: workers.stopping.set(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Django has set it up
    warnings.filterwarnings("ignore", category=SecurityWarning)  # root is usual in a container
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every page
    # A solo pool, since forked ones cannot use CUDA.
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    names = [f"--queues={','.join(queues)}", f"--hostname={workers.name()}"]
    app.start(["--quiet", "worker", *options, *names])


def _beat(queues: Sequence[str]) -> None:
    while True:
        try:
            workers.beat(queues)
            jobs.renew_leases()
        except DatabaseError:
            log.exception("A heartbeat did not reach the database")
            connection.close()
        time.sleep(workers.HEARTBEAT.total_seconds())
