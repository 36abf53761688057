"""The time and the part of the plant that a report is about."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, Self

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MOST_YEARS = 5
MOST_IN_HOURS, MOST_IN_DAYS = 3 * DAY, 100 * DAY

Step = Literal["hour", "day", "week"]


@dataclass(frozen=True)
class Period:
    """From `start` until just before `end`, in UTC: local times subtract by the wall clock."""

    start: datetime
    end: datetime

    @classmethod
    def between(cls, start: datetime, end: datetime | None = None) -> Self:
        """It ends now at the latest, since time to come would thin out every rate."""
        now = timezone.now()
        start, end = start.astimezone(UTC), min((end or now).astimezone(UTC), now)
        if start >= end:
            raise Refusal(_("A period starts in the past, and before it ends."))
        if end - start > MOST_YEARS * 366 * DAY:
            raise Refusal(_("A report covers up to %(years)d years.") % {"years": MOST_YEARS})
        return cls(start, end)

    @classmethod
    def last(cls, length: timedelta) -> Self:
        """More than a day is counted in the plant's own days, of which today is one."""
        now = timezone.now()
        if length <= DAY:
            return cls(now - length, now)
        return cls(_midnight(timezone.localdate(now) - length + DAY), now)

    def holds(self, field: str) -> Q:
        return Q(**{f"{field}__gte": self.start, f"{field}__lt": self.end})

    @property
    def step(self) -> Step:
        length = self.end - self.start
        return "hour" if length <= MOST_IN_HOURS else "day" if length <= MOST_IN_DAYS else "week"

    def edges(self) -> list[datetime]:
        """Its start, each full hour, midnight or Monday of the plant within it, and its end."""
        local, days = timezone.localtime(self.start), (self.end - self.start).days + 2
        if self.step == "hour":
            first = local.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
            marks = {first + n * HOUR for n in range(24 * days)}
        else:
            dates = (local.date() + n * DAY for n in range(days + 1))
            marks = {_midnight(day) for day in dates if self.step == "day" or not day.weekday()}
        return [self.start, *sorted(m for m in marks if self.start < m < self.end), self.end]


@dataclass(frozen=True)
class Scope:
    period: Period
    area: str = ""  # none is the whole plant

    def covers(self, machine: str = "machine") -> Q:
        """`machine` is the way from a model to its machine."""
        return Q(**{f"{machine}__area": self.area}) if self.area else Q()


def _midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time())).astimezone(UTC)
