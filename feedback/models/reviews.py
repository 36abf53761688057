from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from detection.models import Alarm, Prediction
from ml_core.results import Kind
from plant.faults import current as current_names
from plant.models import KINDS, User


class Review(models.Model):
    """A person's answer on an alarm."""

    class Decision(models.TextChoices):
        CONFIRM = "confirm", _("Confirmed")
        OVERRIDE = "override", _("Overridden")
        UNSURE = "unsure", _("Checked, cannot tell")

    class Cause(models.TextChoices):
        DISTURBANCE = "disturbance", _("Outside disturbance")
        SENSOR = "sensor", _("Sensor problem")
        NEW_NORMAL = "new_normal", _("New normal")
        OTHER_FAULT = "other_fault", _("Another fault")

    class State(models.TextChoices):
        PENDING = "pending", _("waiting for approval")
        ACCEPTED = "accepted", _("accepted")
        RETURNED = "returned", _("returned")
        WITHDRAWN = "withdrawn", _("withdrawn")
        SUSPENDED = "suspended", _("suspended")  # the alarm was closed with another cause

    STANDING = (State.PENDING, State.ACCEPTED)
    UNDECIDED = (State.PENDING, State.SUSPENDED)
    UNDO = timedelta(minutes=10)

    alarm = models.ForeignKey(Alarm, models.PROTECT, related_name="reviews")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    decision = models.CharField(max_length=10, choices=Decision)
    cause = models.CharField(max_length=20, choices=Cause, blank=True)
    faults = models.JSONField(default=list)
    reason = models.TextField(blank=True)
    seen_through = models.BigIntegerField()  # the id of the newest prediction that its author saw
    start = models.DateTimeField(null=True)  # of the span that they chose, if not all of that
    end = models.DateTimeField(null=True)
    kind = models.CharField(max_length=10, choices=KINDS, blank=True)  # of what they were shown
    photos = models.JSONField(default=list)  # the ids of the captures that they ticked
    created_at = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=10, choices=State, db_index=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["alarm"],
                condition=Q(state__in=["pending", "accepted"]),
                name="one_standing_review",
            )
        ]

    @property
    def says_fault(self) -> bool:
        return self.decision == self.Decision.CONFIRM or bool(self.faults)

    @property
    def contradicted(self) -> bool:
        """Whether its alarm was closed with a cause that it cannot be squared with."""
        cause = self.alarm.cause
        if self.decision == self.Decision.UNSURE or cause in ("", Alarm.Cause.UNKNOWN):
            return False
        if not self.says_fault:
            return cause not in (Alarm.Cause.NOTHING, self.cause)
        found, said = set(current_names(self.alarm.found)), set(current_names(self.faults))
        return cause != Alarm.Cause.FAULT or bool(found and said and not found & said)

    @property
    def revocable(self) -> bool:
        """Whether its author can still take it back. One tap answers, so one tap can slip."""
        undecided = self.state == self.State.ACCEPTED and not self.decided_by_id
        fresh = timezone.now() < self.created_at + self.UNDO
        return self.state == self.State.PENDING or (undecided and fresh)

    def covered(self) -> list[Prediction]:
        """The evidence that it speaks of, oldest first: what its author saw, and nothing else."""
        evidence = self.alarm.evidence.select_related("capture").reverse()
        ticked = evidence.filter(capture__in=self.photos)
        return sorted([*ticked, *self._stretch(evidence)], key=lambda p: (p.end, p.id))

    def _stretch(self, evidence: models.QuerySet[Prediction]) -> list[Prediction]:
        """One clip or window stands for those around it. A photo is of one part alone."""
        kind = self.kind or self.alarm.kind
        if kind == Kind.PHOTO:
            return []
        seen = evidence.filter(kind=kind, id__lte=self.seen_through)
        if self.start:
            seen = seen.filter(end__gte=self.start)
        if self.end:
            seen = seen.filter(end__lte=self.end)
        if self.decision != self.Decision.CONFIRM or not self.faults:
            return list(seen)
        # An episode can pass from one fault to another, and only one of them was confirmed.
        return [p for p in seen if not p.faults or set(p.faults) & set(self.faults)] or list(seen)
