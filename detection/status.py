"""How each machine is doing, in a constant number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from detection import episodes
from detection.models import Alarm, Deployment, Feed
from ml_core.results import FLAGGED, Verdict
from plant.models import Machine


class State(models.TextChoices):
    """Most pressing first."""

    ALARM = "alarm", _("Alarm")
    NO_DATA = "no_data", _("No data")
    LEARNING = "learning", _("Not yet watched")
    NORMAL = "normal", _("Normal")


@dataclass(frozen=True)
class Status:
    machine: Machine
    version_id: int | None
    feed: Feed | None
    alarm: Alarm | None
    data_problem: Alarm | None

    minutes_to_clear = episodes.OFF_DELAY // timedelta(minutes=1)

    @property
    def state(self) -> State:
        if self.version_id is None:
            return State.LEARNING
        if self.alarm:
            return State.ALARM
        deaf = self.feed and (self.feed.overdue or self.feed.latest_verdict == Verdict.NO_DATA)
        if self.data_problem or deaf:
            return State.NO_DATA
        return State.NORMAL

    @property
    def unsettled(self) -> bool:
        """Whether its last clip was flagged, though no alarm is open."""
        return not self.alarm and self.feed is not None and self.feed.latest_verdict in FLAGGED

    @property
    def normal_minutes(self) -> int:
        return int(self.alarm.normal_s // 60) if self.alarm else 0


def of(machines: Iterable[Machine]) -> list[Status]:
    machines = list(machines)
    live = dict(Deployment.objects.filter(machine__in=machines).values_list("machine", "version"))
    feeds = {feed.machine_id: feed for feed in Feed.objects.filter(machine__in=machines)}
    active = Alarm.objects.active().filter(machine__in=machines).select_related("seen_by")
    alarms = {(alarm.machine_id, alarm.data_problem): alarm for alarm in active}
    return [
        Status(
            m, live.get(m.id), feeds.get(m.id), alarms.get((m.id, False)), alarms.get((m.id, True))
        )
        for m in machines
    ]
