"""What reviewing alarms cannot reveal: missed faults, spot checks and outdated baselines."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from detection.models import ModelVersion, Prediction
from feedback.models.labels import Label, LabelQuerySet
from feedback.models.runs import TrainingRun
from ml_core.examples import Span
from plant.models import KINDS, Machine, Repair, User


class Miss(models.Model):
    """Someone's word that a machine had a fault of which they were not told."""

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="misses")
    start = models.DateTimeField()
    end = models.DateTimeField()
    faults = models.JSONField(default=list)  # as they were named then
    note = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)
    withdrawn_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    @property
    def span(self) -> Span:
        return self.start.timestamp(), self.end.timestamp()

    @property
    def episode(self) -> str:
        return f"miss-{self.id}"

    @property
    def labels(self) -> LabelQuerySet:
        """By episode, so that those which supersede them are included."""
        return Label.objects.filter(machine=self.machine_id, episode=self.episode)


class SpotCheckQuerySet(models.QuerySet["SpotCheck"]):
    def open(self) -> "SpotCheckQuerySet":
        """One that no one answers lapses, so they never pile up."""
        fresh = timezone.now() - SpotCheck.LAPSES
        return self.filter(state=SpotCheck.State.OPEN, created_at__gt=fresh)

    def pending(self) -> "SpotCheckQuerySet":
        return self.filter(state=SpotCheck.State.PENDING)


class SpotCheck(models.Model):
    """A normal verdict that is put before a person, to see whether it was right."""

    class Answer(models.TextChoices):
        HEALTHY = "healthy", _("Healthy")
        WRONG = "wrong", _("Something is wrong")
        UNSURE = "unsure", _("Cannot tell")

    class State(models.TextChoices):
        OPEN = "open", _("open")
        PENDING = "pending", _("waiting for approval")
        ACCEPTED = "accepted", _("accepted")
        RETURNED = "returned", _("returned")
        WITHDRAWN = "withdrawn", _("withdrawn")

    LAPSES = timedelta(days=1)

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="spot_checks")
    prediction = models.OneToOneField(Prediction, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN, db_index=True)

    answer = models.CharField(max_length=10, choices=Answer, blank=True)
    faults = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)

    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True)

    objects = SpotCheckQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    @property
    def episode(self) -> str:
        return f"spot-check-{self.id}"


class Rebaseline(models.Model):
    """A supervisor's proposal to change what one machine's signal of one kind is judged against."""

    class Reason(models.TextChoices):
        REPAIR = "repair", _("After a repair")
        STRIKE = "strike", _("With a bad time struck out")
        FULLER = "fuller", _("With more healthy data")

    class State(models.TextChoices):
        OPEN = "open", _("Proposed")
        ACCEPTED = "accepted", _("Accepted")
        DISCARDED = "discarded", _("Discarded")
        ROLLED_BACK = "rolled_back", _("Rolled back")

    RUN_IN = timedelta(days=1)

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="rebaselines")
    kind = models.CharField(max_length=10, choices=KINDS)
    reason = models.CharField(max_length=10, choices=Reason)
    repair = models.ForeignKey(Repair, models.PROTECT, null=True, related_name="rebaselines")
    # Of the time that is struck, or else learned from. After a repair it is open until training.
    start = models.DateTimeField()
    end = models.DateTimeField(null=True)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    have = models.PositiveIntegerField(default=0)  # captures or rows, while there are too few
    need = models.PositiveIntegerField(default=0)
    # Those that join lie withdrawn until it is accepted, so that nothing else can read them.
    joining = models.ManyToManyField(Label, related_name="+")
    leaving = models.ManyToManyField(Label, related_name="+")
    replaces = models.ForeignKey(ModelVersion, models.PROTECT, null=True, related_name="+")
    run = models.OneToOneField(TrainingRun, models.PROTECT, null=True, related_name="rebaseline")
    contrast = models.JSONField(null=True)  # old against new

    state = models.CharField(max_length=12, choices=State, default=State.OPEN, db_index=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["machine", "kind"], condition=Q(state="open"), name="one_open_rebaseline"
            )
        ]

    @property
    def stage(self) -> str:
        """Its state, or how far an open one has come: waiting, training, failed or ready."""
        if self.state != self.State.OPEN:
            return self.state
        if not self.run:
            return "waiting"
        if not self.run.finished_at:
            return "training"
        return "ready" if self.run.version_id else "failed"

    @property
    def barred(self) -> Span | None:
        """The time whose data, once this is accepted, no longer counts as healthy."""
        if self.reason == self.Reason.REPAIR:
            return 0, self.start.timestamp()
        struck = self.reason == self.Reason.STRIKE
        return (self.start.timestamp(), self.end.timestamp()) if struck and self.end else None
