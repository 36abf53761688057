from datetime import datetime

from django.db import models

from ml_core.examples import Span
from plant.models.machines import Machine
from plant.models.people import User


class MaintenanceQuerySet(models.QuerySet["Maintenance"]):
    def unfinished(self) -> "MaintenanceQuerySet":
        return self.exclude(state=Maintenance.State.OVER)

    def during(self, start: datetime, end: datetime) -> "MaintenanceQuerySet":
        return self.filter(start__lte=end, end__gt=start)

    def spans(self) -> list[Span]:
        return [(a.timestamp(), b.timestamp()) for a, b in self.values_list("start", "end")]


class Maintenance(models.Model):
    """A window in which a machine is worked on, and raises no alarm."""

    class State(models.TextChoices):
        PLANNED = "planned"
        UNDER_WAY = "under_way"
        OVER = "over"

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="maintenance")
    start = models.DateTimeField()
    end = models.DateTimeField()
    reason = models.TextField()
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.PLANNED)

    objects = MaintenanceQuerySet.as_manager()

    class Meta:
        ordering = ["start"]


class Repair(models.Model):
    machine = models.ForeignKey(Machine, models.PROTECT, related_name="repairs")
    at = models.DateTimeField()
    note = models.TextField()
    by = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["-at"]
