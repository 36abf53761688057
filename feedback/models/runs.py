from django.db import models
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

    UNFINISHED = (Status.QUEUED, Status.RUNNING)

    kind = models.CharField(max_length=10, choices=KINDS)
    machines = models.ManyToManyField(Machine, related_name="runs")
    first_baseline = models.BooleanField(default=False)
    seed = models.PositiveIntegerField(default=0)
    started_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)  # the present step, or why it failed or was skipped

    dataset_hash = models.CharField(max_length=64, blank=True)
    learned = models.ManyToManyField(Label, related_name="learned_by")
    held_out = models.ManyToManyField(Label, related_name="held_out_by")
    version = models.OneToOneField(ModelVersion, models.PROTECT, null=True, related_name="run")
    gate = models.CharField(max_length=10, choices=Gate, blank=True)
    comparison = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]
