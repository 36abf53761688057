"""Noticing that a feed, or an edge agent, has stopped."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from detection import alarms, feeds
from detection.models import Agent, Feed
from ml_core.results import Kind
from plant import events, machines, readings
from plant.models import Capture, Job, Machine

SILENT_AGENT = gettext_lazy("the edge agent has gone silent")


def report() -> None:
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


def stop_missing_agent(machine: Machine) -> None:
    """Its silent agent is back, or was removed. The caller holds the machine's lock."""
    feed, now = feeds.of(machine, Kind.SOUND), timezone.now()
    feed.overdue_at, feed.reported = None, False
    feeds.expect_captures(feed, now)
    feed.save()
    problem = machine.alarms.active_data_problem(Kind.SOUND)
    if problem and problem.problem == str(SILENT_AGENT):
        alarms.return_to_normal(problem, now)


def expect_again(machine: Machine) -> None:
    """Of a machine that is back in service: its feeds have a day in which to resume."""
    machine.feeds.update(overdue_at=None, reported=False)
    fed = machine.feeds.exclude(arrivals=[])
    fed.update(arrivals=[], overdue_at=timezone.now() + timedelta(days=1))


def _miss_silent_agents() -> None:
    """An agent calls even when it has no clips, so its feed need not have a rhythm to break."""
    silent = Agent.objects.filter(seen_at__lt=timezone.now() - Agent.SILENCE, missed=False)
    for agent in silent:
        with transaction.atomic():
            machine = machines.lock(agent.machine_id)
            if silent.filter(id=agent.id).update(missed=True):
                events.publish(events.Topic.AGENT, agent.id)
                if not (feed := feeds.of(machine, Kind.SOUND)).overdue:
                    feed.overdue_at, feed.reported = agent.seen_at + Agent.SILENCE, False
                    feed.save()


def _awaits_a_worker(feed: Feed) -> bool:
    """What waits to be scored has arrived all the same."""
    if feed.kind == Kind.SENSORS:
        owed = Job.objects.filter(task=readings.SCORE, subject_id=feed.machine_id)
        return owed.exclude(status=Job.Status.FAILED).exists()
    queued = feed.machine.captures.filter(kind=feed.kind, status=Capture.Status.QUEUED)
    return queued.filter(source=Capture.Source.FEED).exists()
