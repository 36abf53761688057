"""What an installation keeps about itself."""

from datetime import timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

DAYS = [MinValueValidator(1), MaxValueValidator(36_500)]


class Retention(models.Model):
    """How long data is kept. The one row is here, not in settings, so that every host obeys it."""

    scores_days = models.PositiveIntegerField(
        _("Scores, and flagged clips and photos"), default=1096, validators=DAYS
    )
    audit_days = models.PositiveIntegerField(_("Audit records"), default=1096, validators=DAYS)
    readings_days = models.PositiveIntegerField(_("Readings"), default=397, validators=DAYS)
    clips_days = models.PositiveIntegerField(_("Every clip"), default=1, validators=DAYS)
    photos_days = models.PositiveIntegerField(_("Every photo"), default=30, validators=DAYS)
    hourly_days = models.PositiveIntegerField(
        _("One clip and photo an hour"), default=90, validators=DAYS
    )
    free_gb = models.PositiveIntegerField(
        _("Space to keep free, in GB"), default=5, validators=[MaxValueValidator(100_000)]
    )

    @classmethod
    def get(cls) -> "Retention":
        return cls.objects.first() or cls(id=1)


class Housekeeping(models.Model):
    """How the removal of old data has gone. There is one row."""

    busy_at = models.DateTimeField(null=True)  # the last sign of life of whoever is at it
    ended_at = models.DateTimeField(null=True)
    thorough_at = models.DateTimeField(null=True)  # the last round that looked at everything
    today = models.DateTimeField(null=True)  # that ages are counted to
    error = models.TextField(blank=True)

    short_at = models.DateTimeField(null=True)  # when the disk last ran short
    cut_to = models.DateTimeField(null=True)  # unheld files from before this went to make room
    told_at = models.DateTimeField(null=True)

    sizes = models.JSONField(default=dict)  # in bytes, by kind of data
    used = models.JSONField(default=list)  # [POSIX time, bytes in use on the disk], oldest first

    @classmethod
    def get(cls) -> "Housekeeping":
        return cls.objects.first() or cls(id=1)

    @classmethod
    def note(cls, **fields: object) -> None:
        cls.objects.update_or_create(id=1, defaults=fields)

    @property
    def was_short(self) -> bool:
        """Lately: for long enough that someone back from a weekend sees it."""
        return bool(self.short_at and timezone.now() - self.short_at < timedelta(days=3))


class Timing(models.Model):
    """One bar of a histogram that every process adds to."""

    name = models.CharField(max_length=20)
    label = models.CharField(max_length=20)
    bucket = models.PositiveSmallIntegerField()  # its place among `timings.BOUNDS_S`
    count = models.BigIntegerField(default=0)
    total_s = models.FloatField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name", "label", "bucket"], name="one_timing_bucket")
        ]
