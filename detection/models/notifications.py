"""Who is told of alarms, and what they have been sent."""

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from detection.models.alarms import Alarm
from detection.models.predictions import Prediction

FAILING = 3  # failures in a row, after which a recipient is not counted on


class Recipient(models.Model):
    name = models.CharField(max_length=100, unique=True)
    url = models.TextField()  # holds secrets, so it is shown nowhere
    service = models.CharField(max_length=300)  # what may be shown of the URL
    areas = models.JSONField(default=list)  # none for all; "" for the machines in no area
    lowest_priority = models.PositiveSmallIntegerField(
        choices=Alarm.Priority, default=Alarm.Priority.MEDIUM
    )
    data_problems = models.BooleanField(default=True)
    escalations_only = models.BooleanField(default=False)
    paused = models.BooleanField(default=False)

    busy_until = models.DateTimeField(default=timezone.now)  # the lease of whoever is sending
    reached_at = models.DateTimeField(null=True)
    failures = models.PositiveIntegerField(default=0)  # since then
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def covers(self, area: str) -> bool:
        return not self.areas or area in self.areas

    def wants(self, alarm: Alarm) -> bool:
        if self.escalations_only or not self.covers(alarm.machine.area):
            return False
        return self.data_problems if alarm.data_problem else alarm.priority >= self.lowest_priority


class Notification(models.Model):
    """One thing that one recipient is owed, or has been told: a row of the outbox."""

    class Event(models.TextChoices):
        RAISED = "raised", _("Alarm")
        WORSENED = "worsened", _("Worsened")
        ESCALATED = "escalated", _("Not acknowledged")
        OVERDUE = "override_overdue", _("Override waiting")
        TEST = "test", _("Test")

    class State(models.TextChoices):
        WAITING = "waiting", _("Waiting")
        SENT = "sent", _("Sent")
        FOLDED = "folded", _("Sent in a summary")
        FAILED = "failed", _("Not delivered")
        DROPPED = "dropped", _("No longer needed")

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="notifications")
    key = models.CharField(max_length=80)  # names the news, and is the same for each recipient
    event = models.CharField(max_length=20, choices=Event)
    alarm = models.ForeignKey(Alarm, models.CASCADE, null=True, related_name="notifications")
    shown = models.ForeignKey(Prediction, models.SET_NULL, null=True, related_name="+")
    facts = models.JSONField(default=dict)  # as they were, however late it is delivered
    created_at = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    queued_at = models.DateTimeField(default=timezone.now)  # anew, if it is sent again by hand
    due_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    sent_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(state="waiting"), name="owed"),
            models.Index(fields=["id"], condition=Q(state="failed"), name="undelivered"),
            models.Index(fields=["recipient", "sent_at"]),
        ]
        constraints = [models.UniqueConstraint(fields=["recipient", "key"], name="told_once")]


class Escalation(models.Model):
    """That something has been escalated, even if there was no one to tell."""

    key = models.CharField(max_length=80, unique=True)
    alarm = models.ForeignKey(Alarm, models.CASCADE, related_name="escalations")


class Site(models.Model):
    """How this installation is reached, and how it shows that it is alive. There is one row."""

    address = models.CharField(max_length=200, blank=True)  # with no slash at the end
    heartbeat_url = models.TextField(blank=True)  # holds a secret
    heartbeat_due_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(null=True)
    heartbeat_error = models.TextField(blank=True)

    @classmethod
    def get(cls) -> "Site":
        return cls.objects.first() or cls(id=1)
