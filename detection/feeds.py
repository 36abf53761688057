"""Keeping each machine's summary, and noticing when its data stops coming."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median, quantiles

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from detection import alarms
from detection.models import LIVE, Agent, Feed, Prediction
from ml_core.results import Kind
from plant import events, machines, readings
from plant.models import Arrival, Capture, Job, Machine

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
SILENT_AGENT = gettext_lazy("the edge agent has gone silent")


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


def expect_again(machine: Machine) -> None:
    """Of a machine that is back in service: its feeds have a day in which to resume."""
    machine.feeds.update(overdue_at=None, reported=False)
    fed = machine.feeds.exclude(arrivals=[])
    fed.update(arrivals=[], overdue_at=timezone.now() + timedelta(days=1))


def stop_missing_agent(machine: Machine) -> None:
    """Its silent agent is back, or was removed. The caller holds the machine's lock."""
    feed, now = of(machine, Kind.SOUND), timezone.now()
    feed.overdue_at, feed.reported = None, False
    _expect_captures(feed, now)
    feed.save()
    problem = machine.alarms.active_data_problem(Kind.SOUND)
    if problem and problem.problem == str(SILENT_AGENT):
        alarms.return_to_normal(problem, now)


def report_stopped() -> None:
    """Silence is never health: a feed that breaks its rhythm is a data problem."""
    _miss_silent_agents()
    unreported = Feed.objects.filter(overdue_at__lt=timezone.now(), reported=False)
    for feed in unreported:
        with transaction.atomic():
            machine = machines.lock(feed.machine_id)
            if not _awaits_a_worker(feed) and unreported.filter(id=feed.id).update(reported=True):
                problem = {
                    Kind.SOUND: _("clips have stopped arriving"),
                    Kind.SENSORS: _("readings have stopped arriving"),
                    Kind.PHOTO: _("photos have stopped arriving"),
                }[Kind(feed.kind)]
                if feed.kind == Kind.SOUND and Agent.objects.filter(machine=machine, missed=True):
                    problem = str(SILENT_AGENT)
                since = feed.latest_at or timezone.now()
                alarms.report_data_problem(machine, feed.kind, problem, since)


def _miss_silent_agents() -> None:
    """An agent calls even when it has no clips, so its feed need not have a rhythm to break."""
    silent = Agent.objects.filter(seen_at__lt=timezone.now() - Agent.SILENCE, missed=False)
    for agent in silent:
        with transaction.atomic():
            machine = machines.lock(agent.machine_id)
            if silent.filter(id=agent.id).update(missed=True):
                events.publish(events.Topic.AGENT, agent.id)
                if not (feed := of(machine, Kind.SOUND)).overdue:
                    feed.overdue_at, feed.reported = agent.seen_at + Agent.SILENCE, False
                    feed.save()


def _awaits_a_worker(feed: Feed) -> bool:
    """What waits to be scored has arrived all the same."""
    if feed.kind == Kind.SENSORS:
        owed = Job.objects.filter(task=readings.SCORE, subject_id=feed.machine_id)
        return owed.exclude(status=Job.Status.FAILED).exists()
    queued = feed.machine.captures.filter(kind=feed.kind, status=Capture.Status.QUEUED)
    return queued.filter(source=Capture.Source.FEED).exists()


def _extend_trend(feed: Feed, predictions: Sequence[Prediction]) -> None:
    scored = [p for p in predictions if p.score is not None]
    feed.trend = [*feed.trend, *(p.score for p in scored)][-TREND_LENGTH:]
    feed.threshold = scored[-1].threshold if scored else feed.threshold


def _note_capture_rhythm(feed: Feed, at: datetime, received_at: datetime) -> None:
    feed.arrivals = sorted({*feed.arrivals, at.timestamp()})[-RHYTHM_LENGTH:]
    _expect_captures(feed, received_at)


def _expect_captures(feed: Feed, after: datetime) -> None:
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
