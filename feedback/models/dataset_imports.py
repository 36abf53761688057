from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from plant.models import Machine, User


class DatasetImport(models.Model):
    """An uploaded zip file of a folder of examples."""

    class Status(models.TextChoices):
        QUEUED = "queued", _("Importing")
        DONE = "done", _("Imported")
        FAILED = "failed", _("Not imported")

    name = models.CharField(max_length=255)
    machine_name = models.CharField(max_length=100, blank=True)  # where its folders name none
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    message = models.TextField(blank=True)  # its progress, and then what came of it
    machines = models.ManyToManyField(Machine, related_name="+")

    class Meta:
        ordering = ["-id"]

    @property
    def path(self) -> Path:
        """Where it waits for a worker."""
        return settings.READINGS_DIR / f"dataset-{self.id}"
