"""One run's work: freeze the labels, fit, compare with what is live, and store the version."""

import logging
import time
import uuid
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from detection import deployments
from detection.models import ModelVersion
from feedback import comparison, contrasts, datasets, runs
from feedback.models import Label, Rebaseline, TrainingRun
from ml_core import model as models
from ml_core.errors import Refusal
from plant import audit, machines
from plant.models import Action

Status = TrainingRun.Status
FIT_SHARE = 0.9  # of the progress bar
REPORT_EVERY_S = 0.5

log = logging.getLogger(__name__)


def train(run_id: int) -> None:
    try:
        _train(TrainingRun.objects.get(id=run_id))
    except Refusal as refusal:
        runs.fail(run_id, str(refusal))
    except Exception as error:
        log.exception("Training run %s failed", run_id)
        runs.fail(run_id, f"{type(error).__name__}: {error}")


def _train(run: TrainingRun) -> None:
    runs.report(run.id, 0, _("Gathering the labels"))
    dataset = datasets.freeze(run)
    proposal = Rebaseline.objects.filter(run=run).first()
    done = TrainingRun.objects.filter(kind=run.kind, status=Status.DONE, rebaseline=None)
    last = done.order_by("finished_at").last()
    same = last and (last.dataset_hash, last.seed) == (dataset.hash, run.seed)
    if same and not (run.first_baseline or proposal):
        runs.finish(run.id, Status.SKIPPED, _("No label or cost has changed since the last run."))
        return

    model = models.fit(
        datasets.examples(dataset.learned),
        kind=run.kind,
        context=dataset.context,
        costs=dataset.costs,
        types=dataset.types,
        seed=run.seed,
        device=settings.DEVICE,
        progress=_reporter(run),
        cache=settings.FEATURES_DIR,
    )
    if proposal:
        if proposal.machine.key not in model.machines:
            raise Refusal(" ".join(model.notes))
        runs.report(run.id, FIT_SHARE, _("Setting old against new"))
        proposal.contrast = contrasts.of(proposal, model, dataset.learned)
        proposal.save(update_fields=["contrast"])
    outcome: dict[str, Any] = {"dataset_hash": dataset.hash}
    if not run.first_baseline:
        runs.report(run.id, FIT_SHARE, _("Comparing with the live version"))
        compared = comparison.compare(model, dataset, run.machines.all())
        outcome |= {"gate": compared["gate"], "comparison": compared}

    version = ModelVersion(
        kind=run.kind,
        folder_name=f"run-{run.id}-{uuid.uuid4().hex[:8]}",
        faults=model.faults,
        miss_cost=model.costs.miss,
        notes=[*model.notes, *dataset.notes],
    )
    model.save(version.folder)
    with transaction.atomic():
        for machine in run.machines.all():
            machines.lock(machine.id)
        learned = Label.objects.filter(id__in=[label.id for label in dataset.learned])
        if run.first_baseline and learned.exclude(withdrawn_at=None).exists():
            runs.finish(run.id, Status.SKIPPED, _("Some of its data was withdrawn meanwhile."))
            return
        version.save()
        if not runs.finish(run.id, Status.DONE, version=version, **outcome):
            transaction.set_rollback(True)  # a second attempt at this run got there first
            return
        version.machines.set([m for m in run.machines.all() if m.key in model.machines])
        run.learned.set(dataset.learned)
        run.held_out.set(dataset.held_out)
        if run.first_baseline:
            _go_live(version)


def _go_live(version: ModelVersion) -> None:
    unwatched = list(version.machines.exclude(deployments__kind=version.kind))
    deployments.deploy(version, unwatched)
    for machine in unwatched:
        audit.record(Action.WENT_LIVE, machine, detail=_("Version %(id)d") % {"id": version.id})


def _reporter(run: TrainingRun) -> Callable[[float, str], None]:
    next_at, shown = 0.0, ""

    def report(share: float, step: str) -> None:
        nonlocal next_at, shown
        if time.monotonic() >= next_at or step != shown:
            next_at, shown = time.monotonic() + REPORT_EVERY_S, step
            runs.report(run.id, FIT_SHARE * share, step)

    return report
