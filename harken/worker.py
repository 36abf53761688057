"""One Celery worker, with the heartbeat that keeps its leases and shows that it is alive."""

import logging
import os
import threading
import time
import warnings

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import Error, connection
from django.utils.translation import gettext as _
from kombu.exceptions import OperationalError

from detection.models import ModelVersion
from harken.celery import app
from ml_core.errors import Refusal
from plant import files, jobs, outages, workers

SERVER_WAIT_S = 30

log = logging.getLogger(__name__)


def require_files() -> None:
    """A worker that cannot see the stored files would give up every job that it took."""
    if settings.FILES_URL:
        return
    live = ModelVersion.objects.filter(deployments__isnull=False)
    if not (any(each.folder.exists() for each in live) if live else _comes_to_be_served()):
        why = _(
            "%(folder)s: the installation's models are not here; start harken serve first, "
            "and set HARKEN_HOME to its shared folder, or HARKEN_FILES_URL to its bucket"
        )
        raise Refusal(why % {"folder": settings.MODELS_DIR})


def _comes_to_be_served() -> bool:
    """The server may be starting at this very moment."""
    deadline = time.monotonic() + SERVER_WAIT_S
    while not files.are_served() and time.monotonic() < deadline:
        time.sleep(0.2)
    return files.are_served()


def run(queue: str) -> None:
    if queue in ("score", "explain"):
        from harken import warming

        _require_device()
        signals.task_prerun.connect(lambda **_: warming.idle.acquire(), weak=False)
        signals.task_postrun.connect(lambda **_: warming.idle.release(), weak=False)
        warming.keep_warm(explain=queue == "explain")

    heart = threading.Thread(target=_beat, args=[queue], daemon=True)
    signals.worker_ready.connect(lambda **_: heart.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: workers.stopping.set(), weak=False)
    signals.task_failure.connect(_recover)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Django has set it up
    warnings.filterwarnings("ignore", category=SecurityWarning)  # root is usual in a container
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every page
    # A solo pool, since forked ones cannot use CUDA.
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    names = [f"--queues={queue}", f"--hostname={workers.name()}"]
    # Celery takes an open connection for one inherited through a fork, and closes its socket
    # behind the pool's back.
    connection.close()
    app.start(["--quiet", "worker", *options, *names])


def _require_device() -> None:
    """A worker without the device that it was told to use would fail every job that it took."""
    if settings.DEVICE not in ("auto", "cpu"):
        from ml_core import devices

        devices.resolve(settings.DEVICE)


def _beat(queue: str) -> None:
    while True:
        try:
            jobs.renew_leases()
            workers.beat([queue] if _can_be_woken() else [])
        except Error as error:
            log.warning("A heartbeat did not reach the database: %s", error)
            workers.cut_off_at = time.monotonic()
            outages.reconnect()
        time.sleep(workers.HEARTBEAT.total_seconds())


def _can_be_woken() -> bool:
    """Without its broker a worker serves no queue, and people should see that."""
    try:
        with app.connection() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError:
        return False
    return True


def _recover(exception: BaseException, **_: object) -> None:
    if outages.explains(exception):
        outages.reconnect()
