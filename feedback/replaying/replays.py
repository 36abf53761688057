"""Keeping a trial of each live version on its machine's recent past, for the costs page."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from safetensors import numpy as safetensors

from detection import deployments
from detection.models import Deployment
from feedback import spare_time
from feedback.models import Label, Replay
from feedback.replaying import pasts
from feedback.versions import datasets
from ml_core.errors import Refusal
from ml_core.evaluation.trials import Trial
from ml_core.packing import Packed, pack, unpack
from ml_core.results import Kind, Prediction
from plant import events, jobs, outages, processes

REFRESH = "train.replay"
STALE_AFTER = timedelta(hours=6)
MOST = {Kind.SOUND: 2000, Kind.PHOTO: 300, Kind.SENSORS: 125_000}  # about a minute of work each
MOST_FAULTS, FAULT_WINDOWS = 100, 500

log = logging.getLogger(__name__)


def ask_for() -> int:
    """See that they are brought up to date, and say how many are not."""
    if count := _stale().count():
        jobs.enqueue(REFRESH, 0, backlog=True)
    return count


def is_current(deployment: Deployment) -> bool:
    """Whether its live version has been replayed, or that has been tried."""
    return hasattr(deployment, "replay") and deployment.replay.version_id == deployment.version_id


def trial(deployment: Deployment) -> Trial | None:
    if not is_current(deployment) or not (replay := deployment.replay).tree:
        return None
    return unpack(Trial, Packed(replay.tree, safetensors.load(bytes(replay.arrays))))


def supervise(_subject: int) -> None:
    """In a process of its own, so that the models' memory comes back."""
    processes.run("feedback.trainer", "replays", failure=_("The replay stopped (exit code %d)."))


def refresh(_subject: int = 0) -> None:
    oldest_first = _stale().order_by(F("replay__made_at").asc(nulls_first=True))
    for deployment in spare_time.turn(oldest_first.select_related("machine", "version"), ask_for):
        found = {"version": deployment.version, "made_at": timezone.now(), "tree": None}
        try:
            tree, arrays = pack(_try(deployment))
            found |= {"tree": tree, "arrays": safetensors.save(arrays)}
        except Exception as error:  # one machine must not keep the others from their replays
            if outages.explains(error):
                raise
            log.exception("%s could not be replayed", deployment.machine)
        if Deployment.objects.filter(id=deployment.id).exists():  # an undone import may end it
            Replay.objects.update_or_create(deployment=deployment, defaults=found)
        events.publish(events.Topic.MODEL, deployment.version_id)


def _stale() -> QuerySet[Deployment]:
    fresh = Replay.objects.filter(
        version=F("deployment__version"), made_at__gt=timezone.now() - STALE_AFTER
    )
    relabelled = Q(deployment__machine__labels__created_at__gt=F("made_at")) | Q(
        deployment__machine__labels__withdrawn_at__gt=F("made_at")
    )
    outdated = Replay.objects.filter(relabelled).values("deployment")
    return Deployment.objects.filter(~Q(id__in=fresh.values("deployment")) | Q(id__in=outdated))


def _try(deployment: Deployment) -> Trial:
    machine, model = deployment.machine, deployments.load(deployment.version.folder)
    labelled = machine.labels.accepted().filter(kind=deployment.kind, statement__in=Label.FAULTY)
    faults = [list(_of_fault(model, label)) for label in labelled[:MOST_FAULTS]]
    return pasts.replay(model, machine, MOST[model.kind], faults, recall=True).trial


def _of_fault(model: Any, label: Label) -> Iterator[Prediction]:
    for example in datasets.examples([label]):
        span = example.span
        if span and label.kind == Kind.SENSORS:  # a fault is plainest at the end of its label
            span = (
                max(span[0], span[1] - FAULT_WINDOWS * model.pace(example.machine).beat_s),
                span[1],
            )
        with suppress(Refusal):
            yield from model.predict(example.machine, example.source, span)
