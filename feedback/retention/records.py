"""Deleting Harken's own old records."""

from datetime import datetime, timedelta

from axes.models import AccessAttempt, AccessFailureLog, AccessLog
from django.contrib.sessions.models import Session

from detection.models import Alarm
from feedback.models import Label, Log, Miss, Rebaseline, SpotCheck
from feedback.retention import pieces
from plant.models import AuditEntry, Job, Retention

FAILED_JOBS, LOGINS = timedelta(days=30), timedelta(days=90)
# Who said and approved what is part of these, and they are never deleted.
EVIDENCE = [each._meta.model_name for each in (Alarm, Label, Log, Miss, Rebaseline, SpotCheck)]


def expire(kept: Retention, today: datetime) -> None:
    entries = AuditEntry.objects.filter(at__lt=today - timedelta(kept.audit_days))
    pieces.delete(entries.exclude(subject_type__in=EVIDENCE))
    pieces.delete(Job.objects.filter(status=Job.Status.FAILED, due_at__lt=today - FAILED_JOBS))
    for logins in (AccessAttempt, AccessFailureLog, AccessLog):
        pieces.delete(logins.objects.filter(attempt_time__lt=today - LOGINS))
    Session.objects.filter(expire_date__lt=today).delete()
