from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db import models
from django.db.models import Count, Q
from django.utils.translation import gettext_lazy as _

from feedback.models.reviews import Review
from ml_core import examples
from ml_core.sound.quality import MIN_SECONDS
from plant.models import KINDS, Capture, FaultType, Import, Machine, User
from plant.stored import Stored


class LogQuerySet(models.QuerySet["Log"]):
    def open(self) -> "LogQuerySet":
        """Those that have no labels, and so can be read in another way."""
        return self.filter(Q(accepted_at=None) | Q(undone_at__isnull=False))


class Log(models.Model):
    """An alarm or maintenance log that labels were, or may be, made from."""

    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)
    timezone = models.CharField(max_length=64)
    date_order = models.CharField(max_length=3, blank=True)
    choices = models.JSONField(default=dict)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    accepted_at = models.DateTimeField(null=True)
    undone_at = models.DateTimeField(null=True)

    objects = LogQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    @property
    def path(self) -> Path:
        return settings.READINGS_DIR / f"log-{self.id}"

    @property
    def stands(self) -> bool:
        return bool(self.accepted_at and not self.undone_at)


class LabelQuerySet(models.QuerySet["Label"]):
    def accepted(self) -> "LabelQuerySet":
        return self.filter(withdrawn_at=None)

    def with_excerpts(self) -> "LabelQuerySet":
        """Their captures are joined: Django's prefetch of 1,000 is too deep a query for SQLite."""
        excerpts = Excerpt.objects.select_related("capture")
        return self.prefetch_related(models.Prefetch("excerpts", excerpts))

    def teaching(self) -> "LabelQuerySet":
        """Those that training reads. A sensor's problem says nothing of the machine."""
        return self.accepted().exclude(statement=Label.Statement.SENSOR)

    def lessons(self) -> "LabelQuerySet":
        """Those that a version may learn from. A healthy spot check only tests one."""
        return self.teaching().exclude(statement=examples.NORMAL, source=Label.Source.SPOT_CHECK)

    def unused_by(self, runs: Collection[int] | models.QuerySet[Any]) -> "LabelQuerySet":
        """The lessons among them that none of some training runs learned from or held out."""
        unused = self.lessons()
        for use in (Label.learned_by, Label.held_out_by):
            links: Any = use.through.objects
            unused = unused.exclude(id__in=links.filter(trainingrun__in=runs).values("label"))
        return unused

    def healthy(self) -> "LabelQuerySet":
        """Those that a baseline is learned from."""
        said = self.accepted().filter(statement=Label.Statement.NORMAL)
        return said.exclude(source=Label.Source.SPOT_CHECK)

    def tally(self) -> list[tuple[str, int]]:
        """How many episodes there are of each class."""
        classes = self.order_by().values_list("statement", "faults__name")
        counts = classes.annotate(Count("episode", distinct=True))
        return sorted((fault or str(Label.Statement(s).label), n) for s, fault, n in counts)


class Label(models.Model):
    """An accepted statement about some of one machine's data. Withdrawn, but never edited."""

    class Statement(models.TextChoices):
        NORMAL = examples.NORMAL, _("healthy")
        FAULT = "fault", _("fault")
        BACKGROUND = examples.BACKGROUND, _("fault, not yet named")
        DISTURBANCE = examples.DISTURBANCE, _("outside disturbance")
        SENSOR = "sensor", _("sensor problem")

    class Source(models.TextChoices):
        IMPORT = "import", _("imported")
        LEARNING = "learning", _("start of the feed")
        DECLARED = "declared", _("declared")
        LOG = "log", _("from a log")
        REVIEW = "review", _("review")
        MISSED = "missed", _("missed fault")
        SPOT_CHECK = "spot_check", _("spot check")
        REBASELINE = "rebaseline", _("new baseline")
        TAUGHT = "taught", _("teach queue")
        CORRECTED = "corrected", _("second look")

    FAULTY = (Statement.FAULT, Statement.BACKGROUND)
    NEW_NORMALS = (Source.REVIEW, Source.TAUGHT)  # what these call healthy had been flagged

    machine = models.ForeignKey(Machine, models.PROTECT, related_name="labels")
    kind = models.CharField(max_length=10, choices=KINDS)
    statement = models.CharField(max_length=20, choices=Statement)
    faults = models.ManyToManyField(FaultType, related_name="labels")
    start = models.DateTimeField()
    end = models.DateTimeField()
    episode = models.CharField(max_length=80)
    source = models.CharField(max_length=10, choices=Source)
    # One for each kind of evidence that the review covers.
    review = models.ForeignKey(Review, models.PROTECT, null=True, related_name="labels")
    log = models.ForeignKey(Log, models.PROTECT, null=True, related_name="labels")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)

    objects = LabelQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    @property
    def everyday(self) -> bool:
        """Whether it is healthy data of the kind that never raised an alarm."""
        return self.statement == self.Statement.NORMAL and self.source not in self.NEW_NORMALS

    @property
    def only_tests(self) -> bool:
        """Slow wear looks healthy to a spot check, so that must never teach a baseline."""
        return self.statement == self.Statement.NORMAL and self.source == self.Source.SPOT_CHECK

    @property
    def classes(self) -> tuple[str, ...]:
        """What it says, in the words of a folder of examples."""
        if self.statement == self.Statement.FAULT:
            return tuple(fault.name for fault in self.faults.all())
        return (self.statement,)

    @cached_property
    def parts(self) -> list["Part"]:
        """What training reads of it. A dataset narrows these where labels overlap."""
        classes = self.classes
        readable = (e for e in self.excerpts.all() if not e.capture or e.capture.has_file)
        return [Part(excerpt, excerpt.span, classes) for excerpt in readable]


class Excerpt(models.Model):
    """A stretch of a capture, or of readings, that a label covers. It keeps them from deletion."""

    label = models.ForeignKey(Label, models.CASCADE, related_name="excerpts")
    capture = models.ForeignKey(Capture, models.PROTECT, null=True, related_name="excerpts")
    # An imported example is read on its own, since others may have been given the same times.
    origin = models.ForeignKey(Import, models.PROTECT, null=True, related_name="excerpts")
    rows = models.PositiveIntegerField(default=0)  # of readings, counted only as far as needed
    start_s = models.FloatField(null=True)  # None for the whole capture
    end_s = models.FloatField(null=True)

    class Meta:
        ordering = ["id"]

    @property
    def span(self) -> examples.Span | None:
        return None if self.start_s is None or self.end_s is None else (self.start_s, self.end_s)

    @property
    def extent(self) -> examples.Span:
        return self.span or (0.0, self.capture.duration_s if self.capture else 0.0)

    @property
    def zero_s(self) -> float:
        """When its own time begins, in seconds since 1970."""
        return self.capture.time_at(0).timestamp() if self.capture else 0.0

    def holes(self, times: Iterable[examples.Span]) -> list[examples.Span]:
        """Those of some times since 1970 that it meets, in its own time."""
        (start_s, end_s), zero_s = self.extent, self.zero_s
        own = ((a - zero_s, b - zero_s) for a, b in times)
        return [(a, b) for a, b in own if a <= end_s and start_s <= b]

    def holds(self, span: examples.Span) -> bool:
        """Whether a piece of it is long enough to mean anything."""
        return self.capture_id is None or span[1] - span[0] >= MIN_SECONDS

    @property
    def source(self) -> Any:
        """What a model of its kind reads."""
        if self.capture:
            return self.capture.path
        fed_only = self.label.source == Label.Source.LEARNING
        return Stored(
            self.label.machine_id, self.origin_id, fed_only, imported_by=self.label.created_at
        )


class Part(NamedTuple):
    """Some or all of an excerpt, and what it is an example of."""

    excerpt: Excerpt
    span: examples.Span | None
    classes: tuple[str, ...]

    @property
    def extent(self) -> examples.Span:
        return self.span or self.excerpt.extent
