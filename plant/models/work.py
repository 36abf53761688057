from django.db import models
from django.utils import timezone


class Job(models.Model):
    """Work that is owed. The row is deleted when the work is done."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        FAILED = "failed"

    task = models.CharField(max_length=60)  # "QUEUE.name"
    subject_id = models.BigIntegerField()
    backlog = models.BooleanField(default=False)  # waits while any other job is queued
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=200, blank=True)  # the last to have taken it
    due_at = models.DateTimeField(default=timezone.now)  # or, while running, the lease's end
    error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["task", "status", "backlog", "id"])]
        constraints = [
            models.UniqueConstraint(
                fields=["task", "subject_id"],
                condition=models.Q(status="queued", worker=""),
                name="one_fresh_job",
            )
        ]


class Worker(models.Model):
    name = models.CharField(max_length=200, unique=True)
    queues = models.JSONField()
    seen_at = models.DateTimeField()


class Event(models.Model):
    """Something changed that open pages may show. Numbered, so that a page can catch up."""

    class Topic(models.TextChoices):
        AGENT = "agent"
        ALARM = "alarm"
        CAPTURE = "capture"
        CONNECTION = "connection"
        EXPLANATION = "explanation"
        IMPORT = "import"
        MACHINE = "machine"
        MODEL = "model"
        NOTIFICATION = "notification"
        READINGS = "readings"
        RUN = "run"
        SHADOW = "shadow"

    topic = models.CharField(max_length=20, choices=Topic)
    subject_id = models.BigIntegerField()
