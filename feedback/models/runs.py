from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from detection.models import Deployment, ModelVersion
from feedback.models.labels import Label
from plant.models import KINDS, Machine, User


class Replay(models.Model):
    """A live version's evidence on its machine's recent past: a packed `trials.Trial`."""

    deployment = models.OneToOneField(Deployment, models.CASCADE, related_name="replay")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    made_at = models.DateTimeField()
    tree = models.JSONField(null=True)  # None if it could not be made
    arrays = models.BinaryField()


class RunQuerySet(models.QuerySet["TrainingRun"]):
    def trained_here(self) -> "RunQuerySet":
        """On the accepted labels: not imported, nor for a proposed baseline."""
        return self.filter(rebaseline=None).exclude(cause=TrainingRun.Cause.IMPORT)


class TrainingRun(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Training")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        SKIPPED = "skipped", _("Skipped")

    class Gate(models.TextChoices):
        PASSED = "passed", _("Passed")
        FAILED = "failed", _("Failed")
        UNPROVEN = "unproven", _("Not enough evidence")

    class Cause(models.TextChoices):
        ASKED = "asked"  # by a person, or for a first baseline
        SCHEDULE = "schedule"
        LABELS = "labels"
        IMPORT = "import"

    UNFINISHED = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField(max_length=10, choices=KINDS)
    machines = models.ManyToManyField(Machine, related_name="runs")
    first_baseline = models.BooleanField(default=False)
    seed = models.PositiveIntegerField(default=0)
    cause = models.CharField(max_length=10, choices=Cause, default=Cause.ASKED)
    new_labels = models.PositiveIntegerField(default=0)  # that set it off
    file_name = models.CharField(max_length=255, blank=True)  # of the model that it imports
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)  # the present step, or why it failed or was skipped
    cancelled = models.BooleanField(default=False)  # which is one way to fail
    peak_bytes = models.BigIntegerField(null=True)  # of its process, resident

    dataset_hash = models.CharField(max_length=64, blank=True)
    learned = models.ManyToManyField(Label, related_name="learned_by")
    held_out = models.ManyToManyField(Label, related_name="held_out_by")
    version = models.OneToOneField(ModelVersion, models.PROTECT, null=True, related_name="run")
    gate = models.CharField(max_length=10, choices=Gate, blank=True)
    comparison = models.JSONField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    @property
    def imported(self) -> bool:
        return self.cause == self.Cause.IMPORT

    @property
    def upload(self) -> Path:
        """Where the model that it imports waits."""
        return settings.MODELS_DIR / f".run-{self.id}-upload"

    @property
    def why(self) -> str:
        """It started, in a few words."""
        about = {"name": self.started_by or "Harken", "file": self.file_name}
        if self.cause == self.Cause.LABELS:
            count = self.new_labels
            return ngettext("After %d new label", "After %d new labels", count) % count
        if self.cause == self.Cause.SCHEDULE:
            return gettext("On schedule")
        if self.imported:
            return gettext("Imported from %(file)s by %(name)s") % about
        if self.first_baseline:
            return gettext("A machine had enough healthy data")
        if hasattr(self, "rebaseline"):
            return gettext("%(name)s proposed a new baseline") % about
        return gettext("Started by %(name)s") % about


class LossCurve(models.Model):
    """Of one of the networks that a run trains."""

    run = models.ForeignKey(TrainingRun, models.CASCADE, related_name="curves")
    name = models.TextField()
    points = models.JSONField(default=list)  # [step, training loss, validation loss or None]

    class Meta:
        ordering = ["id"]
