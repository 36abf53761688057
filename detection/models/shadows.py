from django.db import models
from django.db.models import Q

from detection.models.predictions import Prediction
from detection.models.versions import ModelVersion
from plant.models import KINDS, Machine


class Shadow(models.Model):
    """A version that judges one machine's live data beside the live one, and raises nothing."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="shadows")
    machine = models.ForeignKey(Machine, models.CASCADE, related_name="shadows")
    kind = models.CharField(max_length=10, choices=KINDS)
    started_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)  # that ended it
    through_id = models.BigIntegerField()  # the last prediction that it has dealt with
    judged_to = models.DateTimeField()
    windows = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["machine", "kind"], condition=Q(ended_at=None), name="one_shadow"
            )
        ]


class Disagreement(models.Model):
    """Windows in a row on which a shadow and the live version differed in the same way."""

    class Way(models.TextChoices):
        LIVE_ALONE = "live_alone"  # would page someone
        SHADOW_ALONE = "shadow_alone"
        OTHERWISE = "otherwise"

    shadow = models.ForeignKey(Shadow, models.CASCADE, related_name="disagreements")
    first = models.ForeignKey(Prediction, models.CASCADE, related_name="+")
    end = models.DateTimeField()
    windows = models.PositiveIntegerField(default=1)
    way = models.CharField(max_length=20, choices=Way)
    live = models.JSONField()  # each is an Outcome
    candidate = models.JSONField()

    class Meta:
        ordering = ["-id"]
