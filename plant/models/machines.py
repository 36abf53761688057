from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.db import models
from django.db.models.functions import Coalesce, Lower
from django.utils.translation import gettext_lazy as _

from ml_core.results import Kind
from plant import files

KINDS = [
    (Kind.SOUND.value, _("sound")),
    (Kind.SENSORS.value, _("sensors")),
    (Kind.PHOTO.value, _("photo")),
]


KEY = Lower(Coalesce("kept_key", "name"))
KEPT = models.Q(cleared=False)


class MachineQuerySet(models.QuerySet["Machine"]):
    def in_service(self) -> "MachineQuerySet":
        return self.filter(retired_at=None)

    def areas(self) -> list[str]:
        named = self.exclude(area="").order_by("area")
        return list(named.values_list("area", flat=True).distinct())


class Machine(models.Model):
    name = models.CharField(max_length=100, unique=True)
    # None for as long as the name is the key.
    kept_key = models.CharField(max_length=120, null=True, blank=True)  # noqa: DJ001
    type = models.CharField(max_length=100, blank=True)
    area = models.CharField(max_length=100, blank=True)
    simulated = models.BooleanField(default=False)
    criticality = models.FloatField(default=1)  # multiplies the cost of missing a fault on it
    retired_at = models.DateTimeField(null=True, blank=True)

    objects = MachineQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(Lower("name"), name="one_machine_per_name"),
            models.UniqueConstraint(KEY, name="one_machine_per_key"),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self._state.adding:  # its name may be one that another machine has given up
            kept = Machine.objects.exclude(kept_key=None).values_list("kept_key", flat=True)
            taken, number = {str(key).lower() for key in kept}, 1
            while self.key.lower() in taken or self._key_is_a_name():
                number += 1
                self.kept_key = f"{self.name} ({number})"
        super().save(*args, **kwargs)

    @property
    def key(self) -> str:
        """What models know it by: its first name, which no renaming changes."""
        return self.kept_key or self.name

    def _key_is_a_name(self) -> bool:
        return bool(self.kept_key) and Machine.objects.filter(name__iexact=self.key).exists()


class FaultType(models.Model):
    name = models.CharField(max_length=60, unique=True)
    miss_cost = models.FloatField(null=True, blank=True)  # None for the plant's usual one
    # A name that was changed or merged away stays, since live models may still give it.
    replaced_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="former")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class CaptureQuerySet(models.QuerySet["Capture"]):
    def with_file(self) -> "CaptureQuerySet":
        return self.filter(cleared=False).exclude(sha256="")

    def windows(self) -> dict[int, int]:
        """How many usable ones they have, by machine."""
        return dict(self.order_by().values_list("machine").annotate(models.Sum("usable_windows")))


class Capture(models.Model):
    """One clip or photo. Its verdict is that of its worst window, and empty until it is judged.

    Of most clips, an edge agent sends only the verdict, and old files are cleared away. Whatever
    reads files must ask `has_file`, or take `Capture.objects.with_file()`.
    """

    class Source(models.TextChoices):
        FEED = "feed", _("sent in")
        UPLOAD = "upload", _("uploaded")
        EXAMPLE = "example", _("imported example")
        HISTORY = "history", _("imported history")

    class Status(models.TextChoices):
        QUEUED = "queued", _("queued")
        SCORED = "scored", _("scored")
        FAILED = "failed", _("failed")

    IMPORTED = (Source.EXAMPLE, Source.HISTORY)

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="captures")
    kind = models.CharField(max_length=10, choices=KINDS, default=Kind.SOUND.value)
    source = models.CharField(max_length=10, choices=Source)
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)  # empty until it has had a file
    cleared = models.BooleanField(default=False, db_default=False)  # its file is no longer kept
    agent_clip = models.CharField(max_length=32, blank=True, default="")  # an edge agent's id of it
    duration_s = models.FloatField()  # 0 for a photo
    received_at = models.DateTimeField()
    recorded_at = models.DateTimeField()
    timed = models.BooleanField(default=False)  # whether the sender gave recorded_at

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    usable_windows = models.PositiveIntegerField(default=0)
    verdict = models.CharField(max_length=10, blank=True)
    faults = models.JSONField(default=list)
    score = models.FloatField(null=True)
    error = models.TextField(blank=True)

    objects = CaptureQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["machine", "status"]),
            models.Index(fields=["machine", "verdict"]),
            models.Index(fields=["id"], condition=models.Q(source="example"), name="examples"),
            models.Index(fields=["machine", "recorded_at"], condition=KEPT, name="kept_by_time"),
            models.Index(fields=["sha256"], condition=KEPT, name="kept_by_content"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["machine", "sha256", "recorded_at", "agent_clip"],
                name="one_capture_per_time",
            ),
            models.UniqueConstraint(
                fields=["machine", "agent_clip"],
                condition=models.Q(agent_clip__gt=""),
                name="one_capture_per_agent_clip",
            ),
            models.UniqueConstraint(
                fields=["machine", "sha256"],
                condition=models.Q(timed=False),
                name="one_untimed_capture",
            ),
        ]

    @property
    def has_file(self) -> bool:
        return bool(self.sha256) and not self.cleared

    @property
    def path(self) -> Path:
        return files.local(files.path_of(self.sha256))

    @property
    def imported(self) -> bool:
        return self.source in self.IMPORTED

    def time_at(self, offset_s: float) -> datetime:
        """When a point in the clip was heard. A clip sent with no time ended as it arrived."""
        return self.recorded_at + timedelta(
            seconds=offset_s - (0 if self.timed else self.duration_s)
        )
