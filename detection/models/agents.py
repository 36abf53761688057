from datetime import timedelta
from pathlib import Path

from django.db import models

from detection.models.versions import ModelVersion
from plant import files
from plant.models import Machine


class Agent(models.Model):
    """The edge agent at a machine, as it last described itself."""

    SILENCE = timedelta(minutes=5)  # it calls twice a minute
    CLOCK_TOLERANCE_S = 60  # a slow request must not pass for a slow clock

    machine = models.OneToOneField(Machine, models.CASCADE, related_name="agent")
    seen_at = models.DateTimeField()
    missed = models.BooleanField(default=False)  # whether its silence has been noticed
    host = models.CharField(max_length=100, blank=True)
    release = models.CharField(max_length=40)
    code = models.CharField(max_length=64)  # the fingerprint of what it scores with
    version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    clock_error_s = models.FloatField(default=0)  # how far it is ahead; 0 within the tolerance
    trouble = models.CharField(max_length=500, blank=True)

    waiting_files = models.PositiveIntegerField(default=0)  # to be judged
    waiting_verdicts = models.PositiveIntegerField(default=0)
    waiting_sounds = models.PositiveIntegerField(default=0)
    # Since its state folder was made:
    broken = models.PositiveIntegerField(default=0)  # files, or parts of them
    last_broken = models.CharField(max_length=500, blank=True)
    lost_sounds = models.PositiveIntegerField(default=0)
    lost_verdicts = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.host

    @property
    def backlog(self) -> int:
        return self.waiting_files + self.waiting_verdicts + self.waiting_sounds


class Export(models.Model):
    """A version as one machine's agent takes it; with no machine, the graph that they share."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="exports")
    machine = models.ForeignKey(Machine, models.CASCADE, null=True, related_name="exports")
    code = models.CharField(max_length=64)  # the fingerprint of what made it
    sha256 = models.CharField(max_length=64, blank=True)  # empty until it is made
    asked_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["version", "code", "machine"], name="one_export"),
            models.UniqueConstraint(
                fields=["version", "code"], condition=models.Q(machine=None), name="one_graph"
            ),
        ]

    @property
    def path(self) -> Path:
        return files.local(files.path_of(self.sha256))

    @property
    def ready(self) -> bool:
        return self.path.is_file()
