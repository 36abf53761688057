"""A label is never edited. One that says the same of less of its data takes its place."""

from collections.abc import Iterator
from copy import copy
from datetime import UTC, datetime

from feedback.labelling import labels
from feedback.models import Excerpt, Label
from ml_core import spans
from ml_core.examples import Span

Holes = dict[int, list[Span]]  # by excerpt, each in its own time


def without(label: Label, holes: Holes, **changes: object) -> Label | None:
    """A new label for what is left, if anything is. The caller withdraws the old one."""
    if not (excerpts := list(_rest(label, holes))):
        return None
    times_s = [excerpt.zero_s + at_s for excerpt in excerpts for at_s in excerpt.extent]
    successor = copy(label)
    successor.id = None
    for field, value in changes.items():
        setattr(successor, field, value)
    successor.start, successor.end = (datetime.fromtimestamp(f(times_s), UTC) for f in (min, max))
    successor.save()
    # It vouches for no readings that were imported after the label was first given.
    Label.objects.filter(id=successor.id).update(created_at=label.created_at)
    successor.faults.set(label.faults.all())
    for excerpt in excerpts:
        excerpt.id, excerpt.label = None, successor
    Excerpt.objects.bulk_create(excerpts)
    return successor


def _rest(label: Label, holes: Holes) -> Iterator[Excerpt]:
    """Unsaved copies of what is left of its excerpts."""
    counted = 0
    for excerpt in label.excerpts.select_related("capture"):
        if excerpt.id not in holes:
            yield copy(excerpt)
            continue
        for span in filter(excerpt.holds, spans.without(excerpt.extent, holes[excerpt.id])):
            part = copy(excerpt)
            (part.start_s, part.end_s), part.rows = span, 0
            # A log can leave thousands of pieces, and others wait while these are counted.
            if not excerpt.capture and counted < labels.PLENTY_ROWS:
                part.rows = labels.count_rows(excerpt.source, span)
                counted += part.rows
                if not part.rows:
                    continue
            yield part
