"""Finding the clips, photos and verdicts of a time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeVar

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from detection.models import Prediction
from ml_core.examples import Span
from ml_core.results import AT_REST, Verdict
from ml_core.sound.reading import MAX_SECONDS
from plant.models import Capture, Machine

MOST = 200  # to label at once: weeks of captures are mostly near copies
Item = TypeVar("Item")


def around(
    machine: Machine, kind: str, span: Span, reach_s: float = MAX_SECONDS
) -> QuerySet[Capture]:
    """Of the machine running, oldest first. A long recording may begin well before a span."""
    near = [datetime.fromtimestamp(at_s, UTC) for at_s in (span[0] - reach_s, span[1] + reach_s)]
    at_rest = Prediction.objects.filter(capture=OuterRef("id"), state__in=AT_REST)
    return (
        machine.captures.with_file()
        .filter(~Exists(at_rest), kind=kind, recorded_at__range=near)
        .filter(Q(timed=True) | ~Q(source__in=Capture.IMPORTED))  # the rest have no place in time
        .exclude(Q(verdict=Verdict.NO_DATA) | Q(status=Capture.Status.FAILED))
        .order_by("recorded_at", "id")
    )


def thinned(captures: QuerySet[Capture], span: Span) -> QuerySet[Capture]:
    """With still plenty to choose from, but without reading a month of clips to keep a few."""
    within = Q(recorded_at__range=[datetime.fromtimestamp(at_s, UTC) for at_s in span])
    ids = list(captures.filter(within).values_list("id", flat=True))
    return captures.filter(~within | Q(id__in=spread(ids, 10 * MOST)))


def verdicts(machine: Machine, span: Span) -> QuerySet[Prediction]:
    """Those that end within it. An imported file has a place in time only if it came with one."""
    return machine.predictions.filter(
        Q(history=False) | Q(capture=None) | Q(capture__timed=True),
        end__range=[datetime.fromtimestamp(at_s, UTC) for at_s in span],
    )


def span_of(capture: Capture) -> Span:
    start_s = capture.time_at(0).timestamp()
    return start_s, start_s + capture.duration_s


def spread(items: Sequence[Item], most: int = MOST) -> list[Item]:
    return [items[round(at)] for at in np.linspace(0, len(items) - 1, min(len(items), most))]
