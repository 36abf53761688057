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
from ml_core.watching.reasons import Why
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
        return self.filter(state=SpotCheck.State.OPEN, why="", created_at__gt=fresh)

    def questions(self) -> "SpotCheckQuerySet":
        """The teach queue, with what is most worth a person's minute first."""
        asked = self.filter(state=SpotCheck.State.OPEN, worth__gt=0, machine__retired_at=None)
        return asked.filter(prediction__alarm=None).order_by("-worth", "id")

    def pending(self) -> "SpotCheckQuerySet":
        return self.filter(state=SpotCheck.State.PENDING)


class SpotCheck(models.Model):
    """A verdict that raised no alarm, put before a person.

    It is a normal one at random, or else a question of the teach queue, which has a `why`.
    """

    class Answer(models.TextChoices):
        HEALTHY = "healthy", _("Healthy")
        WRONG = "wrong", _("Something is wrong")
        DISTURBANCE = "disturbance", _("Outside disturbance")
        UNSURE = "unsure", _("Cannot tell")

    class State(models.TextChoices):
        OPEN = "open", _("open")
        PENDING = "pending", _("waiting for approval")
        ACCEPTED = "accepted", _("accepted")
        RETURNED = "returned", _("returned")
        WITHDRAWN = "withdrawn", _("withdrawn")

    LAPSES = timedelta(days=1)
    EPISODES = "spot-check"
    WHYS = [
        (Why.NOVEL.value, _("It is unusual, and like no fault that Harken knows.")),
        (Why.BORDERLINE.value, _("It is on the line between normal and not.")),
        (Why.UNSURE.value, _("It is unusual, and Harken is not yet sure which fault it is.")),
        (Why.FAINT.value, _("It passed as normal, but is like examples of a fault.")),
        (Why.TYPICAL.value, _("It passed as normal, and is like others that no one has checked.")),
    ]

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="spot_checks")
    prediction = models.OneToOneField(Prediction, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN, db_index=True)
    why = models.CharField(max_length=10, choices=WHYS, blank=True)
    worth = models.FloatField(default=0)  # 0 once the queue has no more use for it
    since = models.DateTimeField(null=True)  # of readings: it covers the verdicts from then on

    answer = models.CharField(max_length=12, choices=Answer, blank=True)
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
        return f"{self.EPISODES}-{self.id}"

    def covered(self) -> list[Prediction]:
        """Oldest first."""
        last = self.prediction
        if not self.since:
            return [last]
        before = self.machine.predictions.filter(kind=last.kind, start__gte=self.since)
        return [*before.filter(end__gte=self.since, end__lt=last.end).reverse(), last]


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
