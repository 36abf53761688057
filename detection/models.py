from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from ml_core import results
from ml_core.costs import USUAL_MISS, Costs
from ml_core.examples import Span
from ml_core.results import AT_REST, FLAGGED, Kind, Verdict
from plant.faults import current as current_names
from plant.models import KINDS, Capture, Machine, User
from plant.stored import Stored

LIVE = timedelta(minutes=10)  # data that arrives younger than this
VERDICTS = [
    (Verdict.NORMAL.value, _("normal")),
    (Verdict.FAULT.value, _("fault")),
    (Verdict.UNKNOWN.value, _("unknown")),
    (Verdict.NO_DATA.value, _("no data")),
]


class ModelVersion(models.Model):
    """What one training run made. Its folder never changes."""

    kind = models.CharField(max_length=10, choices=KINDS)
    folder_name = models.CharField(max_length=60, unique=True)
    machines = models.ManyToManyField(Machine, related_name="+")
    faults = models.JSONField(default=list)
    miss_cost = models.FloatField()
    notes = models.JSONField(default=list)
    created_at = models.DateTimeField(auto_now_add=True)
    first_live_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    @property
    def folder(self) -> Path:
        return settings.MODELS_DIR / self.folder_name


class Deployment(models.Model):
    """The version that is live for one machine and kind."""

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="deployments")
    kind = models.CharField(max_length=10, choices=KINDS)
    version = models.ForeignKey(ModelVersion, models.PROTECT, related_name="deployments")
    since = models.DateTimeField(auto_now=True)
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

    class Meta:
        ordering = ["-end", "-id"]
        indexes = [
            models.Index(fields=["machine", "end"]),
            models.Index(fields=["end"]),
            models.Index(fields=["machine", "kind", "end"], condition=Q(history=False), name="fed"),
            # It holds all that a timeline draws, so that a month is read without its rows.
            models.Index(fields=["machine", "kind", "end_s", "state", "score"], name="timeline"),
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
            **{"state": window.state, **fields},
        )

    @staticmethod
    def store(predictions: Sequence["Prediction"]) -> list["Prediction"]:
        """With their faults named as they are now. A rename waits for the machine's lock."""
        named = {tuple(p.faults) for p in predictions}
        now = {names: current_names(names) for names in named}
        for prediction in predictions:
            prediction.faults = now[tuple(prediction.faults)]
        return Prediction.objects.bulk_create(predictions)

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
    def data(self) -> tuple[Any, Span]:
        """What a model takes to give this window's verdict again."""
        if self.capture:
            return self.capture.path, self.span
        return Stored(self.machine_id, until_s=self.end_s), (self.end_s, self.end_s)


class AlarmQuerySet(models.QuerySet["Alarm"]):
    def active(self) -> "AlarmQuerySet":
        return self.filter(ended_at=None)

    def active_data_problem(self, kind: str) -> "Alarm | None":
        return self.active().filter(data_problem=True, kind=kind).first()

    def spans(self) -> list[Span]:
        """From each one's first evidence to its last. They must be of faults, which have some."""
        timed = self.annotate(start=models.Min("evidence__start"), end=models.Max("evidence__end"))
        return [(a.timestamp(), b.timestamp()) for a, b in timed.values_list("start", "end")]

    def unseen(self) -> "AlarmQuerySet":
        return self.filter(seen_at=None)

    def in_state(self, state: str) -> "AlarmQuerySet":
        active, closed = state == Alarm.State.ACTIVE, state == Alarm.State.CLOSED
        return self.filter(ended_at__isnull=active, closed_at__isnull=not closed)

    def listed(self) -> "AlarmQuerySet":
        """What the queue shows: the active, the unseen, and confirmed faults until closed."""
        return self.filter(Q(ended_at=None) | Q(seen_at=None) | Q(confirmed=True, closed_at=None))

    def by_urgency(self) -> "AlarmQuerySet":
        unseen = models.ExpressionWrapper(Q(seen_at=None), models.BooleanField())
        active = models.ExpressionWrapper(Q(ended_at=None), models.BooleanField())
        return self.alias(unseen=unseen, active=active).order_by(
            "data_problem", "-unseen", "-active", "-expected_cost", "-id"
        )


class Alarm(models.Model):
    """One episode on one machine: of a fault, or of a problem with its data."""

    class State(models.TextChoices):
        ACTIVE = "active", _("Active")
        RETURNED = "returned", _("Back to normal")
        CLOSED = "closed", _("Closed")

    class Priority(models.IntegerChoices):
        LOW = 1, _("Low")
        MEDIUM = 2, _("Medium")
        HIGH = 3, _("High")

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="alarms")
    data_problem = models.BooleanField(default=False)
    # Of the data that has the problem, or of the evidence that was last alerted to.
    kind = models.CharField(max_length=10, choices=KINDS, default=Kind.SOUND.value)
    verdict = models.CharField(max_length=10, choices=VERDICTS)
    faults = models.JSONField(default=list)
    problem = models.CharField(max_length=200, blank=True)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.MEDIUM)
    # How likely each fault is, at the most that any evidence said. Background is any other.
    chances = models.JSONField(default=dict)
    expected_cost = models.FloatField(default=0)  # in false alarms
    disturbed = models.BooleanField(default=False)  # so far it is only like a known disturbance
    trigger = models.ForeignKey(Prediction, models.PROTECT, null=True, related_name="+")
    # The trigger of the latest alert, which is a later one if the alarm has worsened.
    shown = models.ForeignKey(Prediction, models.PROTECT, null=True, related_name="+")
    alerted_score = models.FloatField(default=0)  # the worst that people have been alerted to
    alerted_faults = models.JSONField(default=list)
    alerted_limits = models.JSONField(default=list)  # by channel
    normal_s = models.FloatField(default=0)  # of normal running since the last evidence
    counted_to = models.DateTimeField(null=True)

    started_at = models.DateTimeField()
    raised_at = models.DateTimeField(auto_now_add=True)
    ended_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField(null=True)
    seen_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    confirmed = models.BooleanField(default=False)
    closed_at = models.DateTimeField(null=True)

    objects = AlarmQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["machine"],
                condition=Q(ended_at=None, data_problem=False),
                name="one_active_fault",
            ),
            models.UniqueConstraint(
                fields=["machine", "kind"],
                condition=Q(ended_at=None, data_problem=True),
                name="one_active_data_problem",
            ),
        ]

    @property
    def state(self) -> State:
        if self.closed_at:
            return self.State.CLOSED
        return self.State.RETURNED if self.ended_at else self.State.ACTIVE
