"""Keeping each machine's summary, and noticing when its clips stop coming."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import pairwise
from statistics import median

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, watching
from detection.models import Feed, Prediction
from plant import machines
from plant.models import Capture

TREND_LENGTH = 60
RHYTHM_LENGTH = 20
MIN_ARRIVALS = 5  # fewer clips have no rhythm to break
MISSED_CLIPS = 3


def note(capture: Capture, predictions: Sequence[Prediction]) -> None:
    feed, _created = Feed.objects.get_or_create(machine=capture.machine)
    end = capture.time_at(capture.duration_s)
    if feed.latest_at is None or end >= feed.latest_at:
        feed.latest_at, feed.latest_verdict = end, capture.verdict
        scored = [p for p in predictions if p.score is not None]
        feed.trend = [*feed.trend, *(p.score for p in scored)][-TREND_LENGTH:]
        feed.threshold = scored[-1].threshold if scored else feed.threshold
    if capture.source == Capture.Source.FEED and watching.is_live(capture):
        feed.arrivals = sorted([*feed.arrivals, capture.received_at.timestamp()])[-RHYTHM_LENGTH:]
        if len(feed.arrivals) >= MIN_ARRIVALS:
            usual = timedelta(seconds=median(b - a for a, b in pairwise(feed.arrivals)))
            feed.overdue_at = capture.received_at + max(watching.LIVE, MISSED_CLIPS * usual)
    feed.save()


def report_stopped() -> None:
    """Silence is never health: a feed that breaks its rhythm is a data problem."""
    # Clips that wait for a worker have arrived all the same.
    overdue = Feed.objects.filter(overdue_at__lt=timezone.now()).exclude(
        machine__in=Capture.objects.filter(status=Capture.Status.QUEUED).values("machine")
    )
    for feed in overdue:
        with transaction.atomic():
            machine = machines.lock(feed.machine_id)
            still_overdue = overdue.filter(id=feed.id).update(overdue_at=None)
            if still_overdue and not machine.alarms.active().filter(data_problem=True).exists():
                since = feed.latest_at or timezone.now()
                alarms.raise_data_problem(machine, _("clips have stopped arriving"), since)
