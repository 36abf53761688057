"""Making labels, which are the only thing that training reads."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Q, QuerySet, Sum
from django.utils import timezone

from detection import folds
from detection.models import Prediction
from feedback.labelling import placing
from feedback.models import Excerpt, Label, LabelQuerySet, Review
from ml_core import spans
from ml_core.examples import Span
from ml_core.results import Kind
from ml_core.sensors import grid
from ml_core.tables.table import US
from plant import faults
from plant.models import Capture, Machine, User
from plant.stored import Stored

Statement = Label.Statement
STATEMENTS: dict[str, str] = {
    Review.Cause.DISTURBANCE: Statement.DISTURBANCE,
    Review.Cause.SENSOR: Statement.SENSOR,
    Review.Cause.NEW_NORMAL: Statement.NORMAL,
}
PLENTY_ROWS = 5000
EXCERPTS_SEARCHED = 50
WHOLE_CLASSES = (Statement.NORMAL, Statement.BACKGROUND, Statement.DISTURBANCE)


class Unsaved(NamedTuple):
    label: Label
    faults: Sequence[str]
    excerpts: list[Excerpt]


def save(unsaved: Sequence[Unsaved]) -> list[Label]:
    """In a few queries, however many there are."""
    saved = Label.objects.bulk_create(one.label for one in unsaved)
    types = {names: faults.named(names) for names in {tuple(one.faults) for one in unsaved}}
    link = Label.faults.through
    link.objects.bulk_create(
        link(label_id=one.label.id, faulttype_id=fault.id)
        for one in unsaved
        for fault in types[tuple(one.faults)]
    )
    for one in unsaved:
        for excerpt in one.excerpts:
            excerpt.label = one.label
    Excerpt.objects.bulk_create(excerpt for one in unsaved for excerpt in one.excerpts)
    return saved


def from_review(review: Review) -> None:
    of_fault = Statement.FAULT if review.faults else Statement.BACKGROUND
    covered = review.covered()
    for kind in sorted({prediction.kind for prediction in covered}):
        on_predictions(
            [prediction for prediction in covered if prediction.kind == kind],
            review.faults,
            statement=STATEMENTS.get(review.cause, of_fault),
            episode=f"alarm-{review.alarm_id}",
            source=Label.Source.REVIEW,
            review=review,
            author=review.author,
        )


def on_predictions(seen: Sequence[Prediction], names: Sequence[str], **fields: Any) -> Label:
    """Label the data behind some verdicts of one machine and kind, which come oldest first."""
    first = seen[0]
    label = Label(
        machine_id=first.machine_id, kind=first.kind, start=first.start, end=seen[-1].end, **fields
    )
    parts = [(p.capture, p.span) for p in seen]
    if first.kind == Kind.SENSORS:  # its windows overlap or follow each other
        reach_s = max(p.end_s - p.start_s for p in seen) / 2
        parts = [(None, span) for span in spans.joined((p.span for p in seen), reach_s)]
    excerpts = [Excerpt(capture=capture, start_s=a, end_s=b) for capture, (a, b) in parts]
    return save([Unsaved(label, names, excerpts)])[0]


def split(classes: Sequence[str]) -> tuple[str, list[str]]:
    """The statement and fault names that a folder's label stands for."""
    if len(classes) == 1 and classes[0] in WHOLE_CLASSES:
        return classes[0], []
    return Statement.FAULT, faults.tidy(classes)


def in_words(classes: Sequence[str]) -> str:
    statement, names = split(classes)
    return " + ".join(names) or str(Statement(statement).label)


def unfold_verdicts(label: Label) -> QuerySet[Prediction]:
    """Some of those on its data, which get rows of their own if they had none.

    Data that was only learned from may have no verdicts.
    """
    covered = Q(pk__in=[])
    for excerpt in placing.spread(list(label.excerpts.all()), EXCERPTS_SEARCHED):
        start_s, end_s = excerpt.extent
        if excerpt.capture_id:
            covered |= Q(capture=excerpt.capture_id, end_s__gte=start_s, start_s__lte=end_s)
        # Verdicts are on all of a machine's readings, and two examples may share their times.
        elif not excerpt.origin_id or len(Stored(label.machine_id).origins(excerpt.extent)) == 1:
            covered |= Q(machine=label.machine_id, kind=label.kind, end_s__range=excerpt.extent)
            folds.ensure_rows(label.machine, excerpt.extent)
    return Prediction.objects.filter(covered, score__isnull=False)


def on_captures(
    captures: Sequence[Capture], classes: Sequence[str], source: Label.Source, by: User | None
) -> list[Label]:
    """Label whole captures, each as an episode of its own."""
    statement, names = split(classes)
    labels = (
        Label(
            machine_id=capture.machine_id,
            kind=capture.kind,
            statement=statement,
            start=capture.time_at(0),
            end=capture.time_at(capture.duration_s),
            episode=capture.sha256,
            source=source,
            author=by,
        )
        for capture in captures
    )
    pairs = zip(labels, captures, strict=True)
    return save([Unsaved(label, names, [Excerpt(capture=capture)]) for label, capture in pairs])


def on_readings(
    stored: Stored,
    stretches: Sequence[Span],
    classes: Sequence[str],
    source: Label.Source,
    by: User | None,
    episode: str = "",
) -> Label | None:
    """Label some stretches as one episode; None if they hold no readings."""
    if not (whole := stored.span()):
        return None
    inside = [(max(start_s, whole[0]), min(end_s, whole[1])) for start_s, end_s in stretches]
    counted = [(span, rows) for span in inside if (rows := count_rows(stored, span))]
    if not counted:
        return None
    (start_s, _end), (_start, end_s) = counted[0][0], counted[-1][0]
    statement, names = split(classes)
    label = Label(
        machine_id=stored.machine_id or 0,
        kind=Kind.SENSORS,
        statement=statement,
        start=datetime.fromtimestamp(start_s, UTC),
        end=datetime.fromtimestamp(end_s, UTC),
        episode=episode or f"readings-{stored.machine_id}-{stored.origin_id or 0}-{start_s:.0f}",
        source=source,
        author=by,
    )
    origin = stored.origin_id
    excerpts = [Excerpt(origin_id=origin, start_s=a, end_s=b, rows=n) for (a, b), n in counted]
    return save([Unsaved(label, names, excerpts)])[0]


def count_rows(stored: Stored, span: Span) -> int:
    """The rows of the grid that hold a reading. Counting stops once there are plenty."""
    rows = 0
    for table in stored.tables(span):
        if len(measured := table.take(~np.isnan(table.values).all(axis=1))):
            rows += len(np.unique(measured.times_us // (grid.step_of(measured) * US)))
        if rows >= PLENTY_ROWS:
            break
    return rows


def amounts(of: LabelQuerySet, kind: str) -> dict[int, int]:
    """How much data they cover, by machine: in rows, or in the usable windows of captures."""
    if kind == Kind.SENSORS:
        return dict(of.order_by().values_list("machine").annotate(Sum("excerpts__rows")))
    return Capture.objects.filter(id__in=of.values("excerpts__capture")).windows()


def take_back(machine: Machine, undone: QuerySet[Label]) -> None:
    """Withdraw some of a machine's labels, and end a first baseline that was learned from them."""
    # What was learned may have been superseded since. Two logs can name one episode alike.
    learned = machine.labels.filter(episode__in=undone.values("episode"))
    learned = learned.filter(Q(log=None) | Q(log__in=undone.exclude(log=None).values("log")))
    machine.deployments.filter(
        version__run__first_baseline=True, version__run__learned__in=learned
    ).delete()
    undone.update(withdrawn_at=timezone.now())


def in_alarm(machine: Machine) -> list[Span]:
    """The time of each fault alarm. What was approved as a new normal has a label of its own."""
    return machine.alarms.filter(data_problem=False).spans()
