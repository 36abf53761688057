"""How each machine is doing, in a constant number of queries."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from detection.models import Alarm, Deployment, Feed
from ml_core.alarming import OFF_DELAY
from ml_core.results import FLAGGED, OFF, Verdict
from plant.models import Machine, Maintenance


class State(models.TextChoices):
    """Most pressing first."""

    ALARM = "alarm", _("Alarm")
    NO_DATA = "no_data", _("Data problem")
    LEARNING = "learning", _("Not yet watched")
    OFF = "off", _("Off")
    NORMAL = "normal", _("Normal")


@dataclass
class Status:
    machine: Machine
    versions: dict[str, int] = field(default_factory=dict)  # live, by kind
    feeds: list[Feed] = field(default_factory=list)
    alarm: Alarm | None = None
    data_problem: Alarm | None = None
    maintenance: Maintenance | None = None  # under way

    minutes_to_clear = OFF_DELAY // timedelta(minutes=1)

    @property
    def state(self) -> State:
        if self.alarm:  # a fixed limit can raise one while the machine is learning
            return State.ALARM
        if not self.versions:
            return State.LEARNING
        deaf = any(f.overdue or f.latest_verdict == Verdict.NO_DATA for f in self.feeds)
        if self.data_problem or deaf:
            return State.OFF if self.maintenance else State.NO_DATA
        return State.OFF if any(feed.state == OFF for feed in self.feeds) else State.NORMAL

    @property
    def version_id(self) -> int | None:
        return max(self.versions.values(), default=None)

    @property
    def feed(self) -> Feed | None:
        """The one whose latest score is worst."""
        return max(self.feeds, key=lambda feed: feed.trend[-1:], default=None)

    @property
    def unsettled(self) -> bool:
        """Whether its latest data was flagged, though no alarm is open."""
        return not self.alarm and any(feed.latest_verdict in FLAGGED for feed in self.feeds)

    @property
    def normal_minutes(self) -> int:
        return int(self.alarm.normal_s // 60) if self.alarm else 0


def of(machines: Iterable[Machine]) -> list[Status]:
    statuses = {machine.id: Status(machine) for machine in machines}
    for deployment in Deployment.objects.filter(machine__in=statuses):
        statuses[deployment.machine_id].versions[deployment.kind] = deployment.version_id
    for feed in Feed.objects.filter(machine__in=statuses):
        statuses[feed.machine_id].feeds.append(feed)
    # Found apart: given many machines, a database would rather read all of their alarms.
    active = Alarm.objects.active().order_by().values_list("id", "machine")
    ours = [id for id, machine_id in active if machine_id in statuses]
    for alarm in Alarm.objects.filter(id__in=ours).select_related("seen_by"):
        if alarm.data_problem:
            statuses[alarm.machine_id].data_problem = alarm
        else:
            statuses[alarm.machine_id].alarm = alarm
    under_way = Maintenance.objects.filter(state=Maintenance.State.UNDER_WAY)
    for window in under_way.filter(machine__in=statuses):
        statuses[window.machine_id].maintenance = window
    return list(statuses.values())
