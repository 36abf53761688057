"""Keeping each machine's summary, and noticing when its clips stop coming."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms
from detection.models import Feed, Prediction
from plant import machines
from plant.models import Capture

TREND_LENGTH = 60
RHYTHM_LENGTH = 20
MIN_ARRIVALS = 5  # fewer clips have no rhythm to break
MISSED_CLIPS = 3
MIN_SILENCE = timedelta(minutes=10)


def note(capture: Capture, predictions: Sequence[Prediction]) -> Feed:
    feed, _created = Feed.objects.get_or_create(machine=capture.machine)
    end = capture.time_at(capture.duration_s)
    if feed.latest_at is None or end >= feed.latest_at:
        feed.latest_at, feed.latest_verdict = end, capture.verdict
        scored = [p for p in predictions if p.score is not None]
        feed.trend = [*feed.trend, *(p.score for p in scored)][-TREND_LENGTH:]
        feed.threshold = scored[-1].threshold if scored else feed.threshold
    if capture.source == Capture.Source.FEED:
        feed.arrivals = sorted({*feed.arrivals, capture.received_at.timestamp()})[-RHYTHM_LENGTH:]
        if len(feed.arrivals) >= MIN_ARRIVALS:
            usual = timedelta(seconds=median(b - a for a, b in pairwise(feed.arrivals)))
            last = datetime.fromtimestamp(feed.arrivals[-1], UTC)
            feed.overdue_at, feed.reported = last + max(MIN_SILENCE, MISSED_CLIPS * usual), False
    feed.save()
    return feed


def report_stopped() -> None:
    """Silence is never health: a feed that breaks its rhythm is a data problem."""
    unreported = Feed.objects.filter(overdue_at__lt=timezone.now(), reported=False)
    for feed in unreported:
        with transaction.atomic():
            machine = machines.lock(feed.machine_id)
            # Clips that wait for a worker have arrived all the same.
            waiting = machine.captures.filter(
                status=Capture.Status.QUEUED, source=Capture.Source.FEED
            )
            if waiting.exists() or machine.alarms.active_data_problem():
                continue
            if unreported.filter(id=feed.id).update(reported=True):
                since = feed.latest_at or timezone.now()
                alarms.raise_data_problem(machine, _("clips have stopped arriving"), since)
