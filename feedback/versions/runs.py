"""A training run's life: asked for, watched over in a subprocess, and ended."""

import os
import signal
from collections.abc import Iterable, Sequence
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.template.defaultfilters import filesizeformat
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import awaiting, readings, scoring
from detection.models import ModelVersion
from feedback.models import Label, TrainingRun
from ml_core.errors import Refusal
from ml_core.results import Kind
from plant import audit, events, files, jobs, memory, outages, people, processes
from plant.errors import Conflict
from plant.models import Action, Machine, Role, User

TRAIN = "train.run"
MAX_SEED = 2**31 - 1
MEMORY_SHARE = 0.6  # the rest is for the workers that keep watching
Status = TrainingRun.Status


@transaction.atomic
def start(
    kind: str, machines: Iterable[Machine] = (), *, by: User | None, **fields: Any
) -> TrainingRun:
    """Queue a run for some machines, or for all that have labels. `fields` may hold a `seed`."""
    people.require(by, Role.ADMIN)
    labelled = Label.objects.accepted().filter(kind=kind).values("machine")
    chosen = list(machines) or list(Machine.objects.in_service().filter(id__in=labelled))
    if not chosen:
        raise Refusal(_("There is nothing to learn from yet. Import healthy data first."))
    return queue(kind, chosen, by=by, **fields)


def queue(kind: str, machines: Sequence[Machine], *, by: User | None, **fields: Any) -> TrainingRun:
    """In the caller's transaction, once it has checked the role."""
    run = TrainingRun.objects.create(kind=kind, started_by=by, **fields)
    run.machines.set(machines)
    names = ", ".join(machine.name for machine in machines)
    detail = names if by or run.first_baseline else f"{run.why}: {names}"
    audit.record(Action.TRAINING_STARTED, run, by=by, detail=detail)
    events.publish(events.Topic.RUN, run.id)
    jobs.enqueue(TRAIN, run.id, backlog=not run.first_baseline)
    return run


@transaction.atomic
def cancel(run: TrainingRun, *, by: User) -> None:
    """The worker that watches over its process then kills that."""
    people.require(by, Role.ADMIN)
    message = _("Cancelled by %(name)s.") % {"name": by}
    if not finish(run.id, Status.FAILED, message, cancelled=True):
        raise Conflict(_("This run has already ended."))
    audit.record(Action.TRAINING_CANCELLED, run, by=by)


def memory_limit() -> int:
    """In bytes."""
    chosen = settings.TRAINING_MEMORY_BYTES
    return chosen if chosen > 0 else int(MEMORY_SHARE * memory.total_bytes())


def supervise(run_id: int) -> None:
    """Train in a process of its own, so that a crash harms nothing and its memory comes back."""
    if not unfinished(run_id).exists():
        tidy(run_id)
        return
    run, limit = TrainingRun.objects.filter(id=run_id), memory_limit()
    wanted = run.exclude(status__in=[Status.FAILED, Status.SKIPPED])
    with processes.start("feedback.trainer", str(run_id)) as trainer:
        peak = processes.watch(trainer, limit, wanted.exists)
    run.update(peak_bytes=peak)
    if peak > limit:
        why = _(
            "Training needed more than the %(size)s of memory that it may use. "
            "Raise HARKEN_TRAINING_MEMORY_GB, or give the server more memory."
        )
        fail(run_id, why % {"size": filesizeformat(limit)})
    elif trainer.returncode == os.EX_TEMPFAIL:
        raise outages.Outage(_("Training could not reach the database or the stored files."))
    elif unfinished(run_id).filter(first_baseline=True).exists():
        # No one is there to start it again, so the job must.
        raise ChildProcessError(_why_it_stopped(trainer.returncode))
    else:
        fail(run_id, _why_it_stopped(trainer.returncode))


def _why_it_stopped(code: int) -> str:
    if code == -signal.SIGKILL:
        return _("Training was killed from outside, as happens when the server runs out of memory.")
    cause = signal.strsignal(-code) if code < 0 else _("exit code %d") % code
    return _("Training stopped unexpectedly (%(cause)s). The server's log may say more.") % {
        "cause": cause
    }


def report(run_id: int, progress: float, step: str) -> None:
    with transaction.atomic():
        unfinished(run_id).update(status=Status.RUNNING, progress=progress, message=step)
        events.publish(events.Topic.RUN, run_id)


def fail(run_id: int, why: str) -> None:
    finish(run_id, Status.FAILED, why)
    tidy(run_id)


def tidy(run_id: int) -> None:
    """Remove all that a run has left but its version. Until it ends, an attempt may need that."""
    ended = TrainingRun.objects.filter(id=run_id).exclude(status__in=TrainingRun.UNFINISHED)
    if not (run := ended.first()):
        return
    left = settings.MODELS_DIR.glob(f"*run-{run_id}-*")  # drafts begin with a dot
    for folder in {*left, run.upload}:
        if not ModelVersion.objects.filter(folder_name=folder.name).exists():
            files.try_to_remove(folder)
    if not run.version_id:
        run.learned.clear()
        run.held_out.clear()


@transaction.atomic
def finish(run_id: int, status: Status, message: str = "", **outcome: object) -> bool:
    """End a run, unless it has ended; say whether this call did."""
    if not unfinished(run_id).update(
        status=status, message=message, progress=1, finished_at=timezone.now(), **outcome
    ):
        return False
    run = TrainingRun.objects.get(id=run_id)
    audit.record(Action.TRAINING_ENDED, run, detail=f"{status.label}. {message}".strip())
    events.publish(events.Topic.RUN, run_id)
    if run.first_baseline:  # machines that got no baseline need wait for this one no longer
        learn = readings.LEARN if run.kind == Kind.SENSORS else scoring.LEARN
        jobs.enqueue(learn, *run.machines.values_list("id", flat=True))
        if run.kind == Kind.PHOTO and status == Status.FAILED:
            awaiting.look_again()
    return True


def unfinished(run_id: int) -> QuerySet[TrainingRun]:
    return TrainingRun.objects.filter(id=run_id, status__in=TrainingRun.UNFINISHED)
