"""One run's work: freeze the labels, fit, compare with what is live, and store the version."""

import logging
import math
import time
import uuid
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from detection import deployments
from detection.models import ModelVersion
from feedback.baselines import contrasts
from feedback.models import Label, LossCurve, Rebaseline, TrainingRun
from feedback.versions import datasets, runs, version_imports
from ml_core import model as models
from ml_core.detector import Point
from ml_core.errors import Refusal
from plant import audit, file_cache, files, machines, outages
from plant.models import Action
from plant.progress import paced

Status = TrainingRun.Status
FIT_SHARE = 0.9  # of the progress bar
LINKS_AT_ONCE, PAUSE_S = 1000, 0.03

log = logging.getLogger(__name__)


def train(run_id: int) -> None:
    try:
        if run := runs.unfinished(run_id).first():
            with file_cache.for_long_work():
                _train(run)
    except Exception as error:
        if outages.explains(error):
            raise  # the run is tried again
        if not isinstance(error, Refusal):
            log.exception("Training run %s failed", run_id)
        runs.fail(run_id, _in_words(error))
    runs.tidy(run_id)


def _train(run: TrainingRun) -> None:
    runs.report(run.id, 0, _("Gathering the labels"))
    dataset = datasets.freeze(run)
    proposal = Rebaseline.objects.filter(run=run).first()
    if run.imported:
        runs.report(run.id, 0, _("Checking the model"))
        model = version_imports.load(run)
        model = replace(model, costs=dataset.costs, machine_costs={}, fault_names={})
    elif not (run.first_baseline or proposal) and (same := _same_version(run, dataset)):
        message = _("No label or cost has changed since version %(id)d.") % {"id": same}
        runs.finish(run.id, Status.SKIPPED, message, dataset_hash=dataset.hash)
        return
    else:
        model = _fit(run, dataset)

    if proposal:
        if proposal.machine.key not in model.machines:
            raise Refusal(" ".join(model.notes))
        runs.report(run.id, FIT_SHARE, _("Setting old against new"))
        proposal.contrast = contrasts.of(proposal, model, dataset.learned)
        proposal.save(update_fields=["contrast"])
    outcome: dict[str, Any] = {} if run.imported else {"dataset_hash": dataset.hash}
    if not run.first_baseline:
        # Its statistics take longer to import than a first baseline does to learn.
        from feedback.versions import comparison

        runs.report(run.id, FIT_SHARE, _("Comparing with the live version"))
        compared = comparison.compare(model, dataset, run.machines.all())
        compared = version_imports.doubted(compared) if run.imported else compared
        outcome |= {"gate": compared["gate"], "comparison": compared}
    _store(run, model, dataset, outcome)


def _same_version(run: TrainingRun, dataset: datasets.Dataset) -> int | None:
    """That of the last run to finish, if this one would only make it again."""
    done = TrainingRun.objects.trained_here().filter(kind=run.kind, status=Status.DONE)
    last = done.order_by("finished_at").last()
    same = last and (last.dataset_hash, last.seed) == (dataset.hash, run.seed)
    return last.version_id if last and same else None


def _fit(run: TrainingRun, dataset: datasets.Dataset) -> Any:
    run.curves.all().delete()  # of an attempt that was cut short
    return models.fit(
        datasets.examples(dataset.learned),
        kind=run.kind,
        context=dataset.context,
        costs=dataset.costs,
        types=dataset.types,
        seed=run.seed,
        device=settings.DEVICE,
        progress=paced(lambda share, step: runs.report(run.id, FIT_SHARE * share, step)),
        curves=partial(_plotter, run),
        cache=settings.FEATURES_DIR,
    )


def _store(
    run: TrainingRun, model: Any, dataset: datasets.Dataset, outcome: dict[str, Any]
) -> None:
    healthy_clips = version_imports.settle(run, model) if run.imported else []
    version = ModelVersion(
        kind=run.kind,
        folder_name=f"run-{run.id}-{uuid.uuid4().hex[:8]}",
        faults=model.faults,
        miss_cost=model.costs.miss,
        notes=[*model.notes, *dataset.notes],
    )
    with TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        model.save(saved := Path(scratch, "model"))
        files.move_model(saved, settings.MODELS_DIR / version.folder_name)
    _link(run, run.learned, [] if run.imported else dataset.learned)
    _link(run, run.held_out, dataset.held_out)
    with transaction.atomic():
        machines.lock_all(run.machines.values_list("id", flat=True))
        if run.first_baseline and run.learned.exclude(withdrawn_at=None).exists():
            runs.finish(run.id, Status.SKIPPED, _("Some of its data was withdrawn meanwhile."))
            return
        version.save()
        if not runs.finish(run.id, Status.DONE, version=version, **outcome):
            transaction.set_rollback(True)  # it was cancelled, or a second attempt got there first
            return
        known = set(model.machines)
        version.machines.set([m for m in run.machines.all() if m.key in known])
        version.healthy_clips.set(healthy_clips)
        if run.first_baseline:
            _go_live(version)


def _link(run: TrainingRun, linked: Any, labels: list[Label]) -> None:
    """A few at a time, with pauses: SQLite has one writer, and verdicts must not wait for it."""
    ids, earlier = {label.id for label in labels}, set(linked.values_list("id", flat=True))
    for change, changing in ((linked.remove, earlier - ids), (linked.add, ids - earlier)):
        ordered = sorted(changing)
        for first in range(0, len(ordered), LINKS_AT_ONCE):
            time.sleep(PAUSE_S if first else 0)
            with transaction.atomic():
                if runs.unfinished(run.id).exists():
                    change(*ordered[first : first + LINKS_AT_ONCE])


def _in_words(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, MemoryError):
        return _("The server ran out of memory.")
    if type(error).__name__ == "OutOfMemoryError":  # torch's, which readings alone never load
        return _("The graphics card ran out of memory. Free it, or set HARKEN_DEVICE to cpu.")
    cause = f"{type(error).__name__}: {error}".splitlines()[0][:300]
    return _("Training met an error in Harken (%(cause)s). The server's log has more.") % {
        "cause": cause
    }


def _go_live(version: ModelVersion) -> None:
    unwatched = list(version.machines.exclude(deployments__kind=version.kind))
    deployments.deploy(version, unwatched)
    for machine in unwatched:
        audit.record(Action.WENT_LIVE, machine, detail=str(version))


def _plotter(run: TrainingRun, name: str) -> Callable[[Point], None]:
    """Open pages hear of new points with the next report."""
    curve = LossCurve(run=run, name=name)

    def plot(point: Point) -> None:
        losses = (
            None if x is None or not math.isfinite(x) else float(f"{x:.4g}") for x in point[1:]
        )
        curve.points.append([point.step, *losses])
        curve.save()

    return plot
