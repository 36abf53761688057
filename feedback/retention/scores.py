"""Deleting old verdicts. Those on imported data stay, so that importing it again adds nothing."""

from collections.abc import Collection
from datetime import UTC, datetime

from django.db.models import Q, QuerySet

from detection import folds
from detection.models import Prediction
from feedback.retention import holds, pieces
from ml_core import spans
from ml_core.examples import Span
from plant.models import Capture, Machine


def expire(machine: Machine, before: datetime) -> None:
    """A clip or a photo goes with its verdicts, but not before its file has."""
    old = machine.predictions.filter(history=False, end__lt=before)
    if not old.exists():
        return
    for gap in _gaps(machine, (0, before.timestamp())):
        for piece in pieces.ids(_within(old, gap), "end"):
            with pieces.turn(machine):
                for still in _gaps(machine, gap):
                    found = _within(old, still).filter(id__in=piece)
                    found.filter(capture=None).exclude(holds.on_verdicts()).delete()
                    _delete_captures(set(found.values_list("capture", flat=True)), still, before)


def _delete_captures(ids: Collection[int], gap: Span, before: datetime) -> None:
    """A long recording's windows go together, once all of them may."""
    start, end = _times(gap)
    outside = Prediction.objects.filter(Q(start__lt=start) | Q(end__gt=end), capture__in=ids)
    found = Capture.objects.filter(Q(cleared=True) | Q(sha256=""), id__in=ids)
    found = found.filter(received_at__lt=before).exclude(id__in=outside.values("capture"))
    doomed = list(found.exclude(holds.on_captures()).values_list("id", flat=True))
    Prediction.objects.filter(capture__in=doomed).delete()
    Capture.objects.filter(id__in=doomed).delete()


def _gaps(machine: Machine, span: Span) -> list[Span]:
    """A row just after a hold may have verdicts from within it folded in."""
    held = ((a, b + folds.PERIOD.total_seconds()) for a, b in holds.spans(machine))
    return list(spans.without(span, held))


def _within(verdicts: QuerySet[Prediction], span: Span) -> QuerySet[Prediction]:
    start, end = _times(span)
    return verdicts.filter(start__gte=start, end__range=(start, end))


def _times(span: Span) -> tuple[datetime, datetime]:
    return datetime.fromtimestamp(span[0], UTC), datetime.fromtimestamp(span[1], UTC)
