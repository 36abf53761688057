from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext

from ml_core.costs import USUAL_MISS, Costs
from plant import files
from plant.models import KINDS, Capture, Machine


class ModelVersion(models.Model):
    """What one training run made. Its folder never changes."""

    kind = models.CharField(max_length=10, choices=KINDS)
    folder_name = models.CharField(max_length=60, unique=True)
    machines = models.ManyToManyField(Machine, related_name="+")
    # An imported one plays these beside an alarm, and no label keeps them.
    healthy_clips = models.ManyToManyField(Capture, related_name="+")
    faults = models.JSONField(default=list)
    miss_cost = models.FloatField()
    notes = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    first_live_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return gettext("Version %(id)d") % {"id": self.id}

    @property
    def folder(self) -> Path:
        return files.local_model(settings.MODELS_DIR / self.folder_name)


class Deployment(models.Model):
    """The version that is live for one machine and kind."""

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="deployments")
    kind = models.CharField(max_length=10, choices=KINDS)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="deployments")
    since = models.DateTimeField(auto_now=True)
    earlier = models.JSONField(default=list)  # ids of the versions to roll back to, the next last
    alarms_per_week = models.FloatField(null=True)  # that someone asked for, on healthy history
    limit = models.FloatField(default=1)  # which that came to, times the baseline's own

    class Meta:
        constraints = [models.UniqueConstraint(fields=["machine", "kind"], name="one_live_version")]


class PlantCosts(models.Model):
    """The one row of what holds for the whole plant."""

    false_alarm = models.FloatField(default=1)
    miss = models.FloatField(default=USUAL_MISS)


class Pricing(models.Model):
    """Costs that some predictions were made by. It never changes."""

    digest = models.CharField(max_length=64, unique=True)
    values = models.JSONField()

    @property
    def costs(self) -> Costs:
        return Costs(**self.values)
