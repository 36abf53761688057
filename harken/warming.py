"""Loading libraries before the first job needs them, for the kinds of signal that a plant has.

Each kind costs a worker seconds and hundreds of megabytes, which a plant without it never pays.
"""

import logging
import threading
import time

from django.conf import settings
from django.db import DatabaseError, connection

from detection.models import Deployment
from feedback.models import TrainingRun
from ml_core import model
from ml_core.errors import Refusal
from ml_core.photos import weights
from ml_core.results import Kind

LOOK_EVERY_S = 1

idle = threading.Lock()  # a job holds it, as libraries must not be loaded by two threads at once
log = logging.getLogger(__name__)


def keep_warm(explain: bool) -> None:
    """Returns once the kinds in use are warm. Each other is warmed while it is first trained."""
    cold = set(Kind)

    def await_the_rest() -> None:
        while cold:
            time.sleep(LOOK_EVERY_S)
            warm_those_in_use(cold, explain)
        connection.close()

    warm_those_in_use(cold, explain)
    threading.Thread(target=await_the_rest, daemon=True).start()


def warm_those_in_use(cold: set[Kind], explain: bool) -> None:
    """And take them out of `cold`."""
    try:
        wanted = [kind for kind in sorted(cold) if _is_in_use(kind)]
    except DatabaseError:  # the heartbeat reports it
        connection.close()
        return
    for kind in wanted:
        cold.remove(kind)
        try:
            with idle:
                model.warm_up(explain, settings.DEVICE, [kind])
        except Refusal as refusal:  # each job will say so too
            log.warning("%s", refusal)


def _is_in_use(kind: Kind) -> bool:
    used = any(records.objects.filter(kind=kind).exists() for records in (Deployment, TrainingRun))
    return used and (kind != Kind.PHOTO or weights.at_hand())
