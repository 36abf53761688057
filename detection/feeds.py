"""Each feed's summary: its latest verdicts, and when by its rhythm more is due."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median, quantiles

from detection.models import LIVE, Feed, Prediction
from ml_core.results import Kind
from plant.models import Arrival, Capture, Machine

TREND_LENGTH = 60
RHYTHM_LENGTH = 20
MIN_CLIPS, MIN_WAITS = 5, 3  # fewer have no rhythm to break
BURST_S = 20
MISSED = 3  # arrivals
MIN_SILENCE = {
    Kind.SOUND: timedelta(minutes=10),
    Kind.SENSORS: timedelta(minutes=2),
    Kind.PHOTO: timedelta(hours=4),
}
LONGER_PAUSE, MAX_PAUSE_S = 1.5, 3 * 86_400
MAX_LAG_S = 1500  # that is put down to a sender working in batches


def of(machine: Machine, kind: str) -> Feed:
    """Its feed of that kind, unsaved if nothing has come yet."""
    return of_each([machine], kind)[0]


def of_each(machines: Sequence[Machine], kind: str) -> list[Feed]:
    found = {feed.machine_id: feed for feed in Feed.objects.filter(machine__in=machines, kind=kind)}
    for machine in machines:
        found.setdefault(machine.id, Feed(kind=kind)).machine = machine
    return [found[machine.id] for machine in machines]


def note_capture(capture: Capture, predictions: Sequence[Prediction]) -> Feed:
    feed = of(capture.machine, capture.kind)
    end = capture.time_at(capture.duration_s)
    if feed.latest_at is None or end >= feed.latest_at:
        feed.latest_at, feed.latest_verdict = end, capture.verdict
        _extend_trend(feed, predictions)
    if capture.source == Capture.Source.FEED:
        # An agent empties its spool in a burst, which says nothing of how often it records.
        at = end if capture.agent_clip else capture.received_at
        _note_capture_rhythm(feed, at, capture.received_at)
    feed.save()
    return feed


def note_readings(
    feed: Feed,
    arrivals: Sequence[Arrival],
    predictions: Sequence[Prediction],
    step_s: int,
    *,
    watched: bool,
) -> None:
    step = timedelta(seconds=step_s)
    if predictions and predictions[-1].end >= (feed.judged_to or predictions[-1].end):
        last = predictions[-1]
        feed.judged_to, feed.latest_verdict, feed.state = last.end, last.verdict, last.state
        _extend_trend(feed, predictions)
    for arrival in arrivals:
        end = datetime.fromtimestamp(arrival.end_s, UTC)
        # An average is stamped with the start of its step, and sent at its end.
        if not feed.live_since and arrival.received_at - end < LIVE + min(step, timedelta(days=1)):
            feed.live_since = end
    # A source that repeats its last rows for ever is as silent as one that sends nothing.
    news = [a for a in arrivals if not feed.latest_at or a.end_s > feed.latest_at.timestamp()]
    if news:
        newest_s = max(min(a.end_s, a.received_at.timestamp()) for a in news)  # a clock may be fast
        feed.latest_at = datetime.fromtimestamp(newest_s, UTC)
        _note_reading_rhythm(feed, news, step_s, watched)
    feed.save()


def _extend_trend(feed: Feed, predictions: Sequence[Prediction]) -> None:
    scored = [p for p in predictions if p.score is not None]
    feed.trend = [*feed.trend, *(p.score for p in scored)][-TREND_LENGTH:]
    feed.threshold = scored[-1].threshold if scored else feed.threshold


def _note_capture_rhythm(feed: Feed, at: datetime, received_at: datetime) -> None:
    feed.arrivals = sorted({*feed.arrivals, at.timestamp()})[-RHYTHM_LENGTH:]
    expect_captures(feed, received_at)


def expect_captures(feed: Feed, after: datetime) -> None:
    """Set when the next is overdue, once they have a rhythm. The caller saves the feed."""
    if len(feed.arrivals) < MIN_CLIPS:
        return
    waits_s = [b - a for a, b in pairwise(feed.arrivals)]
    usual_s = median(waits_s)
    if feed.kind == Kind.PHOTO:  # parts come in batches, and not at night: it learns such pauses
        feed.longest_pause_s = min(max(feed.longest_pause_s, *waits_s), MAX_PAUSE_S)
        usual_s = max(usual_s, LONGER_PAUSE * feed.longest_pause_s / MISSED)
    _expect_more(feed, max(feed.arrivals[-1], after.timestamp()), usual_s)


def _note_reading_rhythm(feed: Feed, news: Sequence[Arrival], step_s: int, watched: bool) -> None:
    """Requests close together count as one, so that a sender of batches has a rhythm too."""
    at_s = max(arrival.received_at for arrival in news).timestamp()
    if not feed.arrivals or at_s - feed.arrivals[-1] >= BURST_S:
        feed.arrivals = [*feed.arrivals, at_s][-RHYTHM_LENGTH:]
    if len(waits_s := [b - a for a, b in pairwise(feed.arrivals)]) >= MIN_WAITS:
        _expect_more(feed, at_s, max(quantiles(waits_s, method="inclusive")[-1], step_s))
    elif watched:  # until it has a rhythm, the age of what it sends is the best guess
        lag_s = max(arrival.received_at.timestamp() - arrival.start_s for arrival in news)
        _expect_more(feed, at_s, max(min(lag_s, MAX_LAG_S), *waits_s, step_s))


def _expect_more(feed: Feed, last_s: float, usual_s: float) -> None:
    silence = max(MIN_SILENCE[Kind(feed.kind)], timedelta(seconds=MISSED * usual_s))
    feed.overdue_at, feed.reported = datetime.fromtimestamp(last_s, UTC) + silence, False
