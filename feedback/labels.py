"""Making labels, which are the only thing that training reads."""

from collections.abc import Sequence

from feedback.models import Excerpt, Label, Review
from plant import faults
from plant.models import Capture, User

Statement = Label.Statement
STATEMENTS: dict[str, str] = {
    Review.Cause.DISTURBANCE: Statement.DISTURBANCE,
    Review.Cause.SENSOR: Statement.SENSOR,
    Review.Cause.NEW_NORMAL: Statement.NORMAL,
}
WHOLE_CLASSES = (Statement.NORMAL, Statement.BACKGROUND, Statement.DISTURBANCE)


def from_review(review: Review) -> Label:
    seen = review.covered()
    of_fault = Statement.FAULT if review.faults else Statement.BACKGROUND
    label = Label.objects.create(
        machine=review.alarm.machine,
        kind=seen[0].capture.kind,
        statement=STATEMENTS.get(review.cause, of_fault),
        start=seen[0].start,
        end=seen[-1].end,
        episode=f"alarm-{review.alarm_id}",
        source=Label.Source.REVIEW,
        review=review,
        author=review.author,
    )
    label.faults.set(faults.named(review.faults))
    Excerpt.objects.bulk_create(
        Excerpt(label=label, capture=p.capture, start_s=p.start_s, end_s=p.end_s) for p in seen
    )
    return label


def split(classes: Sequence[str]) -> tuple[str, list[str]]:
    """The statement and fault names that a folder's label stands for."""
    if len(classes) == 1 and classes[0] in WHOLE_CLASSES:
        return classes[0], []
    return Statement.FAULT, faults.tidy(classes)


def on_captures(
    captures: Sequence[Capture], classes: Sequence[str], source: Label.Source, by: User | None
) -> None:
    """Label whole captures, each as an episode of its own."""
    statement, names = split(classes)
    labels = Label.objects.bulk_create(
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
    Excerpt.objects.bulk_create(
        Excerpt(label=label, capture=capture)
        for label, capture in zip(labels, captures, strict=True)
    )
    for fault in faults.named(names):
        fault.labels.add(*labels)
