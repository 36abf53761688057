"""What was found on looking over the live versions and their labels."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from detection.models import Deployment, ModelVersion, Prediction
from feedback.models.labels import Label
from plant.models import User


class Advice(models.TextChoices):
    """The most pressing first."""

    CHECK_MACHINE = "check_machine", _("Check the machine")
    CHECK_SENSOR = "check_sensor", _("Check the sensor")
    REBASELINE = "rebaseline", _("Re-baseline")
    APPROVE = "approve", _("Decide the overrides")
    SECOND_LOOK = "second_look", _("Take a second look")
    RETRAIN = "retrain", _("Retrain")
    WEIGH_COSTS = "weigh_costs", _("Look at the costs")
    COMPARE_FAULTS = "compare_faults", _("Compare the faults' names")
    READ_LOG = "read_log", _("Read the server's log")
    NOTHING = "nothing", _("Nothing to do")


class Checkup(models.Model):
    """How one machine's live version of one kind is doing."""

    deployment = models.OneToOneField(Deployment, models.CASCADE, related_name="checkup")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    made_at = models.DateTimeField()  # when it began to look
    due_at = models.DateTimeField()
    audited_to = models.BigIntegerField()  # the id of the newest entry in the audit log by then

    advice = models.CharField(max_length=20, choices=Advice)  # the most pressing of its findings'
    urgency = models.PositiveSmallIntegerField()  # 0 for nothing to do
    why = models.TextField()
    findings = models.JSONField()  # by subject: its figures, with an `advice` and a `why`

    class Meta:
        ordering = ["-urgency", "deployment"]


class DoubtQuerySet(models.QuerySet["Doubt"]):
    def open(self) -> "DoubtQuerySet":
        standing = self.filter(label__withdrawn_at=None, label__machine__retired_at=None)
        return standing.filter(state=Doubt.State.OPEN)


class Doubt(models.Model):
    """A label that its machine's other labels speak against, put to a supervisor."""

    class State(models.TextChoices):
        OPEN = "open", _("open")
        KEPT = "kept", _("kept")
        CORRECTED = "corrected", _("corrected")
        WITHDRAWN = "withdrawn", _("withdrawn")

    label = models.OneToOneField(Label, models.CASCADE, related_name="doubt")
    instead = models.JSONField()  # what it looks like, in the words of a folder of examples
    strength = models.FloatField()
    shown = models.ForeignKey(Prediction, models.SET_NULL, null=True, related_name="+")

    state = models.CharField(max_length=10, choices=State, default=State.OPEN, db_index=True)
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    note = models.TextField(blank=True)

    objects = DoubtQuerySet.as_manager()

    class Meta:
        ordering = ["-strength", "id"]
