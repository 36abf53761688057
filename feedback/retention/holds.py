"""What is evidence, and so is never removed.

Holds are read from the records that need the data, so none can be forgotten or outlive its cause.
Whatever has a foreign key to a capture or a verdict holds it. Ask under the machine's lock.
"""

import math
from collections.abc import Iterator
from datetime import datetime
from functools import cache, reduce
from operator import or_
from typing import Any

from django.db.models import Exists, Field, Max, Min, Model, OuterRef, Q

from detection import deployments
from detection.alarms import EXPLAIN
from detection.models import Deployment, ModelVersion, Prediction, Shadow
from feedback.models import Excerpt, Rebaseline
from ml_core import spans as span_maths
from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.results import Kind
from plant.captures import SCORE
from plant.models import Capture, Job, Machine

LEAST_LEAD_S, UNKNOWN_MEMORY_S = 3600, 30 * 86_400
LEAD_MARGIN = 2  # a later version, tested on the same labels, may look further back


def spans(machine: Machine) -> list[Span]:
    """The times whose verdicts and readings are evidence, in order and apart. One may not end."""
    return span_maths.joined([*_of_alarms(machine), *_of_people(machine), *_of_windows(machine)])


def reading_spans(machine: Machine, lead_s: float) -> list[Span]:
    """With what is owed a verdict or a first baseline, and the readings just before each."""
    if not machine.deployments.filter(kind=Kind.SENSORS).exists():
        return [(-math.inf, math.inf)]
    owed = machine.arrivals.values_list("start_s", "end_s")
    newest_s = machine.blocks.aggregate(at=Max("end_s", default=0))["at"]
    held = [*spans(machine), *owed, (newest_s, math.inf)]
    return span_maths.joined((start_s - lead_s, end_s) for start_s, end_s in held)


def lead_s(machine: Machine) -> float:
    """How far before its window a verdict of any of the machine's versions may have looked."""
    versions = ModelVersion.objects.filter(machines=machine, kind=Kind.SENSORS)
    memories_s = [_memories_s(v, v.folder_name).get(machine.id, 0) for v in versions]
    return max(LEAD_MARGIN * max(memories_s, default=0), LEAST_LEAD_S)


def on_verdicts() -> Q:
    """Of predictions that are evidence in themselves, or that a job has yet to read."""
    explained = Job.objects.filter(task=EXPLAIN, subject_id=OuterRef("id"))
    followed = Shadow.objects.filter(
        machine=OuterRef("machine"),
        kind=OuterRef("kind"),
        ended_at=None,
        through_id__lt=OuterRef("id"),
    )
    return (
        Q(alarm__isnull=False)
        | _referred_to(Prediction)
        | Q(Exists(explained))
        | Q(Exists(followed))
    )


def on_captures() -> Q:
    """Of clips and photos whose file and verdicts must stay."""
    evidence = Prediction.objects.filter(on_verdicts(), capture=OuterRef("id"))
    alike = {"machine": OuterRef("machine"), "kind": OuterRef("kind")}
    # What a feed sent to learn from is the one kind of capture that never gets a verdict.
    learned = Q(source=Capture.Source.FEED, status=Capture.Status.SCORED)
    renewing = Rebaseline.objects.filter(
        **alike, state=Rebaseline.State.OPEN, run=None, start__lte=OuterRef("recorded_at")
    )
    return (
        _referred_to(Capture)
        | Q(Exists(evidence))
        | Q(verdict="") & ~learned
        | Q(Exists(Job.objects.filter(task=SCORE, subject_id=OuterRef("id"))))
        | Q(~Exists(Deployment.objects.filter(**alike)))
        | Q(Exists(renewing))
    )


def references(target: type[Model]) -> list["Field[Any, Any]"]:
    """The foreign keys that hold it. A capture's own verdicts do not."""
    found = target._meta.get_fields(include_hidden=True)
    inward = [f.remote_field for f in found if f.one_to_many or (f.one_to_one and not f.concrete)]
    return [f for f in inward if isinstance(f, Field) and f.model is not Prediction]


def _referred_to(target: type[Model]) -> Q:
    referring = (
        field.model._default_manager.filter(**{field.name: OuterRef("id")})
        for field in references(target)
    )
    return reduce(or_, (Q(Exists(rows)) for rows in referring))


def _of_alarms(machine: Machine) -> Iterator[Span]:
    """A fault until it was back to normal. Of a problem with the data, how it began."""
    alarms = machine.alarms.annotate(first=Min("evidence__start"), last=Max("evidence__end"))
    for data_problem, started, raised, ended, first, last in alarms.values_list(
        "data_problem", "started_at", "raised_at", "ended_at", "first", "last"
    ):
        times_s = [at.timestamp() for at in (started, first, last) if at]
        yield min(times_s), max(*times_s, _seconds(raised if data_problem else ended))


def _of_people(machine: Machine) -> Iterator[Span]:
    """A label that was withdrawn counts too: a version learned it, and it may come back."""
    labelled = Excerpt.objects.filter(label__machine=machine, capture=None)
    yield from (span for each in labelled if (span := each.span))
    waiting = machine.rebaselines.filter(state=Rebaseline.State.OPEN, run=None)
    for start, end in (
        *machine.misses.values_list("start", "end"),
        *machine.spot_checks.exclude(since=None).values_list("since", "prediction__end"),
        *waiting.values_list("start", "end"),
    ):
        yield _seconds(start), _seconds(end)


def _of_windows(machine: Machine) -> Iterator[Span]:
    for field in references(Prediction):
        name = field.name
        rows = field.model._default_manager.filter(
            **{f"{name}__machine": machine, f"{name}__kind": Kind.SENSORS}
        )
        yield from rows.order_by().values_list(f"{name}__start_s", f"{name}__end_s")
    sensed = Prediction.objects.filter(machine=machine, kind=Kind.SENSORS).order_by()
    explained = Job.objects.filter(task=EXPLAIN).values("subject_id")
    yield from sensed.filter(id__in=explained).values_list("start_s", "end_s")
    for shadow in machine.shadows.filter(kind=Kind.SENSORS, ended_at=None):
        yield shadow.judged_to.timestamp(), math.inf


@cache
def _memories_s(version: ModelVersion, _folder_name: str) -> dict[int, int]:
    """By machine. One version may serve hundreds, and is read once for them all."""
    served = version.machines.all()
    try:
        model = deployments.load(version.folder)
    except Refusal:  # it is damaged, and may yet be put back from a backup
        return {machine.id: UNKNOWN_MEMORY_S for machine in served}
    return {machine.id: model.pace(machine.key).memory_s for machine in served}


def _seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else math.inf
