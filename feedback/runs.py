"""A training run's life: asked for, watched over in a subprocess, and ended."""

from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import awaiting, readings, scoring
from feedback.models import Label, TrainingRun
from ml_core.errors import Refusal
from ml_core.results import Kind
from plant import audit, events, jobs, people, processes
from plant.models import Action, Machine, Role, User

TRAIN = "train.run"
MAX_SEED = 2**31 - 1
Status = TrainingRun.Status


@transaction.atomic
def start(
    kind: str,
    machines: Iterable[Machine] = (),
    *,
    by: User | None,
    first_baseline: bool = False,
    seed: int = 0,
) -> TrainingRun:
    """Queue a run for some machines, or for all that have labels."""
    people.require(by, Role.ADMIN)
    labelled = Label.objects.accepted().filter(kind=kind).values("machine")
    chosen = list(machines) or list(Machine.objects.in_service().filter(id__in=labelled))
    if not chosen:
        raise Refusal(_("There is nothing to learn from yet. Import healthy data first."))
    return queue(kind, chosen, by=by, first_baseline=first_baseline, seed=seed)


def queue(
    kind: str,
    machines: Sequence[Machine],
    *,
    by: User | None,
    first_baseline: bool = False,
    seed: int = 0,
) -> TrainingRun:
    """In the caller's transaction, once it has checked the role."""
    run = TrainingRun.objects.create(
        kind=kind, started_by=by, first_baseline=first_baseline, seed=seed
    )
    run.machines.set(machines)
    audit.record(Action.TRAINING_STARTED, run, by=by, detail=", ".join(m.name for m in machines))
    events.publish(events.Topic.RUN, run.id)
    jobs.enqueue(TRAIN, run.id, backlog=not first_baseline)
    return run


def supervise(run_id: int) -> None:
    """Train in a process of its own, so that a crash harms nothing and its memory comes back."""
    if not unfinished(run_id).exists():
        return
    with processes.start("feedback.trainer", str(run_id)) as trainer:
        code = trainer.wait()
    why = _("Training stopped unexpectedly (exit code %(code)d).") % {"code": code}
    if unfinished(run_id).filter(first_baseline=True).exists():
        raise ChildProcessError(why)  # no one is there to start it again, so the job must
    fail(run_id, why)


def report(run_id: int, progress: float, step: str) -> None:
    with transaction.atomic():
        unfinished(run_id).update(status=Status.RUNNING, progress=progress, message=step)
        events.publish(events.Topic.RUN, run_id)


def fail(run_id: int, why: str) -> None:
    finish(run_id, Status.FAILED, why)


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
