from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from detection.models.versions import ModelVersion, Pricing
from ml_core import results
from ml_core.examples import Span
from ml_core.results import AT_REST, FLAGGED, Kind, Verdict
from plant import bulk
from plant.faults import namer
from plant.models import KINDS, Capture, Machine
from plant.stored import Stored

LIVE = timedelta(minutes=10)  # data that arrives younger than this
SOUND_LAG = timedelta(seconds=30)
HOLDS_OTHERS = Q(packed__isnull=False)
VERDICTS = [
    (Verdict.NORMAL.value, _("normal")),
    (Verdict.FAULT.value, _("fault")),
    (Verdict.UNKNOWN.value, _("unknown")),
    (Verdict.NO_DATA.value, _("no data")),
]
UNFAMILIAR = {  # what people read for the verdict `unknown`
    Kind.SOUND: _("unfamiliar sound"),
    Kind.SENSORS: _("unusual readings"),
    Kind.PHOTO: _("unusual part"),
}


class Feed(models.Model):
    """A machine's latest data of one kind in brief, so that the plant page reads one row."""

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="feeds")
    kind = models.CharField(max_length=10, choices=KINDS, default=Kind.SOUND.value)
    latest_at = models.DateTimeField(null=True)
    state = models.CharField(max_length=20, blank=True)  # the operating state, as of judged_to
    judged_to = models.DateTimeField(null=True)
    latest_verdict = models.CharField(max_length=10, blank=True)
    trend = models.JSONField(default=list)  # the latest scores, oldest first
    threshold = models.FloatField(null=True)
    arrivals = models.JSONField(default=list)  # when the latest data came, as POSIX times
    longest_pause_s = models.FloatField(default=0)  # of a camera, between two photos
    overdue_at = models.DateTimeField(null=True)
    reported = models.BooleanField(default=False)  # whether this silence has raised its alarm
    troubled_since = models.DateTimeField(null=True)  # while its verdicts name a problem
    live_since = models.DateTimeField(null=True)  # the first reading that came live
    rows = models.PositiveIntegerField(default=0)  # towards the first baseline

    class Meta:
        constraints = [models.UniqueConstraint(fields=["machine", "kind"], name="one_feed")]

    @property
    def overdue(self) -> bool:
        return self.overdue_at is not None and self.overdue_at < timezone.now()


class PredictionQuerySet(models.QuerySet["Prediction"]):
    def with_data(self) -> "PredictionQuerySet":
        """Those that can be heard, explained or scored again: see `Prediction.has_data`."""
        return self.exclude(capture__sha256="").exclude(capture__cleared=True)

    def sample(self) -> "PredictionQuerySet":
        """The same, less what an edge agent sent for being flagged, which would skew a rate."""
        return self.with_data().exclude(capture__agent_clip__gt="", verdict__in=FLAGGED)


class Prediction(models.Model):
    """The verdict on one clip, or on one window of a long recording or of readings."""

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="predictions", db_index=False)
    kind = models.CharField(max_length=10, choices=KINDS, default=Kind.SOUND.value)
    capture = models.ForeignKey(
        Capture, models.PROTECT, null=True, related_name="predictions", db_index=False
    )
    version = models.ForeignKey(ModelVersion, models.PROTECT, null=True)  # None while learning
    pricing = models.ForeignKey(Pricing, models.PROTECT, null=True, db_index=False)
    alarm = models.ForeignKey("Alarm", models.PROTECT, null=True, related_name="evidence")
    history = models.BooleanField(default=False)  # imported, so it raises nothing
    start = models.DateTimeField()
    end = models.DateTimeField()
    start_s = models.FloatField()  # within the capture; for readings, since 1970
    end_s = models.FloatField()

    verdict = models.CharField(max_length=10, choices=VERDICTS)
    faults = models.JSONField(default=list)
    chances = models.JSONField(null=True)  # of each of its faults, by the model's name for it
    score = models.FloatField(null=True)
    threshold = models.FloatField(null=True)
    clear = models.BooleanField(default=False)
    disturbance = models.BooleanField(default=False)
    problem = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=20, blank=True)
    limits = models.JSONField(null=True)  # those that were crossed, as they stood: [low, high]
    # How many earlier verdicts it holds, and their contents: see folds.py. None until that is due.
    folded = models.PositiveIntegerField(null=True)
    packed = models.BinaryField(null=True)

    objects = PredictionQuerySet.as_manager()

    class Meta:
        ordering = ["-end", "-id"]
        indexes = [
            models.Index(fields=["machine", "end"]),
            models.Index(fields=["end"]),
            models.Index(fields=["machine", "kind", "end"], condition=Q(history=False), name="fed"),
            models.Index(
                fields=["verdict", "end"],
                condition=Q(verdict="fault") | Q(verdict="unknown") | Q(verdict="no_data"),
                name="not_normal",
            ),
            # It holds all that a timeline draws, so that a month is read without its rows.
            models.Index(fields=["machine", "kind", "end_s", "state", "score"], name="timeline"),
            models.Index(fields=["machine", "kind", "end"], condition=Q(folded=None), name="fresh"),
            models.Index(
                fields=["machine", "kind", "end", "folded"], condition=HOLDS_OTHERS, name="folds"
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["capture", "start_s"], name="one_verdict_per_window"),
            models.UniqueConstraint(
                fields=["machine", "end_s"], condition=Q(capture=None), name="one_verdict_per_row"
            ),
        ]

    @classmethod
    def of(cls, window: results.Prediction, **fields: Any) -> "Prediction":
        return cls(
            start_s=window.start,
            end_s=window.end,
            verdict=window.verdict,
            faults=list(window.faults),
            chances=dict(window.chances) or None,
            score=window.score,
            threshold=window.threshold,
            clear=window.clear,
            disturbance=window.disturbance,
            problem=window.problem[:200],
            folded=0 if fields["kind"] == Kind.PHOTO else None,
            **{"state": window.state, **fields},
        )

    @staticmethod
    def store(predictions: Sequence["Prediction"], *, with_ids: bool = True) -> None:
        """With their faults named as they are now. A rename waits for the machine's lock."""
        current = namer()
        for prediction in predictions:
            prediction.faults = current(prediction.faults)
        (Prediction.objects.bulk_create if with_ids else bulk.insert)(predictions)

    @property
    def flagged(self) -> bool:
        return self.verdict in FLAGGED

    @property
    def at_rest(self) -> bool:
        """Whether the machine was not running, so that this speaks neither for nor against it."""
        return self.state in AT_REST and not self.limits

    @property
    def span(self) -> Span:
        return self.start_s, self.end_s

    @property
    def has_data(self) -> bool:
        """False where an edge agent's sound has not followed, or a file is no longer kept."""
        return self.capture is None or self.capture.has_file

    @property
    def awaits_data(self) -> bool:
        """Whether its sound, if any was sent, may be just behind it."""
        return bool(
            self.capture
            and not self.capture.has_file
            and timezone.now() < self.capture.received_at + SOUND_LAG
        )

    @property
    def data(self) -> tuple[Any, Span]:
        """What a model takes to give this window's verdict again."""
        if self.capture:
            return self.capture.path, self.span
        return Stored(self.machine_id, until_s=self.end_s), (self.end_s, self.end_s)
