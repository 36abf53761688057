from pathlib import Path

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from detection.models.predictions import UNFAMILIAR, VERDICTS, Prediction
from ml_core.examples import Span
from ml_core.results import Kind
from plant import files
from plant.models import KINDS, Machine, Repair, User

LISTED = Q(ended_at=None) | Q(seen_at=None) | Q(confirmed=True, closed_at=None)


class AlarmQuerySet(models.QuerySet["Alarm"]):
    def active(self) -> "AlarmQuerySet":
        return self.filter(ended_at=None)

    def active_data_problem(self, kind: str) -> "Alarm | None":
        return self.active().filter(data_problem=True, kind=kind).first()

    def spans(self) -> list[Span]:
        """From each one's first evidence to its last. They must be of faults, which have some."""
        timed = self.values_list("id").annotate(
            models.Min("evidence__start"), models.Max("evidence__end")
        )
        return [(start.timestamp(), end.timestamp()) for _id, start, end in timed]

    def unseen(self) -> "AlarmQuerySet":
        return self.filter(seen_at=None, shelved_until=None)

    def in_state(self, state: str) -> "AlarmQuerySet":
        active, closed = state == Alarm.State.ACTIVE, state == Alarm.State.CLOSED
        return self.filter(ended_at__isnull=active, closed_at__isnull=not closed)

    def listed(self) -> "AlarmQuerySet":
        """What is not over: the active, the unseen, and confirmed faults until closed."""
        return self.filter(LISTED)

    def queued(self) -> "AlarmQuerySet":
        return self.listed().filter(shelved_until=None)

    def shelved(self) -> "AlarmQuerySet":
        return self.filter(shelved_until__isnull=False)

    def by_urgency(self) -> "AlarmQuerySet":
        unseen = models.ExpressionWrapper(Q(seen_at=None), models.BooleanField())
        active = models.ExpressionWrapper(Q(ended_at=None), models.BooleanField())
        return self.alias(unseen=unseen, active=active).order_by(
            "data_problem", "-unseen", "-active", "-expected_cost", "-id"
        )


class Alarm(models.Model):
    """One episode on one machine: of a fault, or of a problem with its data."""

    class State(models.TextChoices):
        ACTIVE = "active", _("Active")
        RETURNED = "returned", _("Back to normal")
        CLOSED = "closed", _("Closed")

    class Priority(models.IntegerChoices):
        LOW = 1, _("Low")
        MEDIUM = 2, _("Medium")
        HIGH = 3, _("High")

    class Cause(models.TextChoices):
        """What was found in the end."""

        FAULT = "fault", _("A fault")
        NOTHING = "nothing", _("Nothing wrong")
        DISTURBANCE = "disturbance", _("Outside disturbance")
        SENSOR = "sensor", _("Sensor problem")
        UNKNOWN = "unknown", _("Not known")

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="alarms")
    data_problem = models.BooleanField(default=False)
    # Of the data that has the problem, or of the evidence that was last alerted to.
    kind = models.CharField(max_length=10, choices=KINDS, default=Kind.SOUND.value)
    verdict = models.CharField(max_length=10, choices=VERDICTS)
    faults = models.JSONField(default=list)
    problem = models.CharField(max_length=200, blank=True)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.MEDIUM)
    # How likely each fault is, at the most that any evidence said. Background is any other.
    chances = models.JSONField(default=dict)
    expected_cost = models.FloatField(default=0)  # in false alarms
    disturbed = models.BooleanField(default=False)  # so far it is only like a known disturbance
    trigger = models.ForeignKey(Prediction, models.PROTECT, null=True, related_name="+")
    # The trigger of the latest alert, which is a later one if the alarm has worsened.
    shown = models.ForeignKey(Prediction, models.PROTECT, null=True, related_name="+")
    alerted_score = models.FloatField(default=0)  # the worst that people have been alerted to
    alerted_faults = models.JSONField(default=list)
    alerted_limits = models.JSONField(default=list)  # by channel
    rearmed = models.BooleanField(default=False)  # after maintenance, any evidence is news
    flagged_to = models.DateTimeField(null=True)  # the end of its latest evidence
    normal_s = models.FloatField(default=0)  # of normal running since the last evidence
    counted_to = models.DateTimeField(null=True)

    started_at = models.DateTimeField()
    raised_at = models.DateTimeField(auto_now_add=True, db_index=True)
    alerts = models.PositiveIntegerField(default=1)  # its raising, and each worsening
    alerted_at = models.DateTimeField(default=timezone.now)  # when it last became unseen
    alerted_why = models.CharField(max_length=200, blank=True)  # what worsened, the last time
    ended_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(null=True)
    seen_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    first_seen_at = models.DateTimeField(null=True)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="assigned")
    confirmed = models.BooleanField(default=False)
    overridden = models.BooleanField(default=False)  # whether approved yet or not

    shelved_until = models.DateTimeField(null=True)
    shelved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    shelved_why = models.TextField(blank=True)

    closed_at = models.DateTimeField(null=True, db_index=True)
    closed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    found = models.JSONField(default=list)  # the names of the faults, if that was the cause
    action = models.TextField(blank=True)  # what was done
    repair = models.ForeignKey(Repair, models.PROTECT, null=True, related_name="alarms")

    objects = AlarmQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        # Nearly all alarms are over and done with, and no page should have to read past them.
        indexes = [
            models.Index(fields=["id"], condition=LISTED, name="listed"),
            models.Index(fields=["id"], condition=Q(seen_at=None), name="unseen"),
            models.Index(fields=["id"], condition=Q(ended_at=None), name="active"),
            models.Index(fields=["id"], condition=Q(shelved_until__isnull=False), name="shelved"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["machine"],
                condition=Q(ended_at=None, data_problem=False),
                name="one_active_fault",
            ),
            models.UniqueConstraint(
                fields=["machine", "kind"],
                condition=Q(ended_at=None, data_problem=True),
                name="one_active_data_problem",
            ),
        ]

    @property
    def state(self) -> State:
        if self.closed_at:
            return self.State.CLOSED
        return self.State.RETURNED if self.ended_at else self.State.ACTIVE

    @property
    def name(self) -> str:
        """What it says is wrong, in a few words."""
        if said := self.problem or " + ".join(self.faults):
            return said
        if self.alerted_limits:
            return _("past a limit on %s") % ", ".join(self.alerted_limits)
        return str(UNFAMILIAR[Kind(self.kind)])

    @property
    def finding(self) -> str:
        """What it was closed as, if it was."""
        return " + ".join(self.found) or (self.cause and str(self.Cause(self.cause).label))

    @property
    def shelved(self) -> bool:
        return self.shelved_until is not None


class Comment(models.Model):
    alarm = models.ForeignKey(Alarm, models.PROTECT, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(auto_now_add=True)
    text = models.TextField(blank=True)
    photo = models.CharField(max_length=64, blank=True)  # the SHA-256 of a JPEG with no tags

    class Meta:
        ordering = ["id"]

    @property
    def path(self) -> Path:
        return files.local(files.path_of(self.photo))
