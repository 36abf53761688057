from django.db import models
from django.utils import timezone
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from plant.models import KINDS


class Schedule(models.Model):
    """When one kind retrains by itself."""

    class Day(models.TextChoices):
        NEVER = "never", _("Never")
        DAILY = "daily", _("Every day")
        MONDAY = "monday", _("Every Monday")
        TUESDAY = "tuesday", _("Every Tuesday")
        WEDNESDAY = "wednesday", _("Every Wednesday")
        THURSDAY = "thursday", _("Every Thursday")
        FRIDAY = "friday", _("Every Friday")
        SATURDAY = "saturday", _("Every Saturday")
        SUNDAY = "sunday", _("Every Sunday")

    WEEK = Day.values[2:]

    kind = models.CharField(max_length=10, choices=KINDS, unique=True)
    day = models.CharField(max_length=10, choices=Day, default=Day.NEVER)
    hour = models.PositiveSmallIntegerField(default=2)  # on the plant's clock
    after_labels = models.PositiveIntegerField(null=True)
    due_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        said = []
        if self.day != self.Day.NEVER:
            when = {"day": self.get_day_display(), "hour": self.hour}
            said.append(gettext("%(day)s at %(hour)02d:00.") % when)
        if count := self.after_labels:
            said.append(ngettext("After %d new label.", "After %d new labels.", count) % count)
        return " ".join(said) or gettext("Only when an admin starts it.")

    @property
    def is_on(self) -> bool:
        return self.day != self.Day.NEVER or bool(self.after_labels)
