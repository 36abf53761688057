from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ml_core.examples import Span
from plant import files
from plant.models.machines import Machine
from plant.models.people import User


class Channel(models.Model):
    machine = models.ForeignKey(Machine, models.PROTECT, related_name="channels")
    name = models.CharField(max_length=255)
    key = models.CharField(max_length=255)  # the name as it is compared
    unit = models.CharField(max_length=40, blank=True)
    context = models.BooleanField(default=False)  # a condition to judge by, never itself a fault
    low = models.FloatField(null=True, blank=True)  # fixed limits
    high = models.FloatField(null=True, blank=True)
    fed_to_s = models.FloatField(default=0)  # about the latest time that it was sent for
    held = models.BooleanField(default=False)  # its feed reports only changes

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["machine", "key"], name="one_channel_name")]

    def __str__(self) -> str:
        return self.name


class Import(models.Model):
    """One table. It is read in full first, and joins a machine only when someone accepts it."""

    class Status(models.TextChoices):
        READING = "reading", _("Reading")
        REFUSED = "refused", _("Could not be read")
        READY = "ready", _("Not yet imported")
        DONE = "done", _("Imported")
        UNDONE = "undone", _("Undone")

    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    timezone = models.CharField(max_length=64)
    date_order = models.CharField(max_length=3, blank=True)
    machine_name = models.CharField(max_length=100)
    machine = models.ForeignKey(Machine, models.PROTECT, null=True, related_name="imports")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.READING)
    progress = models.FloatField(default=0)
    error = models.TextField(blank=True)
    rows = models.PositiveBigIntegerField(default=0)
    start_s = models.FloatField(default=0)
    end_s = models.FloatField(default=0)
    units = models.JSONField(default=list)  # [name, unit] of every column, in the file's order
    notes = models.JSONField(default=list)
    quality = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]

    @property
    def span(self) -> Span:
        return self.start_s, self.end_s

    @property
    def remarks(self) -> list[str]:
        """What was noticed in reading it, and in each channel if it has been surveyed."""
        channels = self.quality["channels"] if self.quality else []
        troubled = [f"{c['name']}: {', '.join(c['problems'])}." for c in channels if c["problems"]]
        return [*self.notes, *troubled]

    @property
    def upload(self) -> Path:
        """Where an uploaded file waits until it is accepted or discarded."""
        return settings.READINGS_DIR / f"upload-{self.id}"

    @property
    def folder(self) -> Path:
        return settings.READINGS_DIR / f"import-{self.id}"


class Block(models.Model):
    """Rows in time order: a feed's latest minute in the database, or more in a Parquet file."""

    machine = models.ForeignKey(
        Machine, models.PROTECT, null=True, related_name="blocks", db_index=False
    )
    origin = models.ForeignKey(Import, models.PROTECT, null=True, related_name="blocks")
    received_at = models.DateTimeField(default=timezone.now)
    start_s = models.FloatField()  # since 1970
    end_s = models.FloatField()
    rows = models.PositiveIntegerField()
    channels = models.JSONField()  # the name of each column; null for one that was left out
    file = models.CharField(max_length=100, blank=True)
    content = models.BinaryField()  # the rows themselves, or the outline of those in the file

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["machine", "end_s"]),
            models.Index(fields=["machine"], condition=models.Q(file=""), name="loose_blocks"),
        ]

    @property
    def path(self) -> Path:
        return files.local(settings.READINGS_DIR / self.file)


class Arrival(models.Model):
    """A stretch of a machine's readings that is owed its verdicts."""

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="arrivals")
    start_s = models.FloatField()
    end_s = models.FloatField()
    imported = models.BooleanField(default=False)
    # If it held only some of the channels: the others may follow in requests of their own.
    awaits_others_until = models.DateTimeField(null=True, db_index=True)
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
