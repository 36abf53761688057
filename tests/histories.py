"""Alarms with a past, written straight into the database."""

from datetime import timedelta

from django.utils import timezone

from detection.models import Alarm
from plant.models import Machine


def ago(**length):
    return timezone.now() - timedelta(**length)


def alarm(machine="fan-1", at=None, *, area="", wait_s=60, **fields):
    """One that is over, unless `ended_at` is None. With no wait it was never acknowledged."""
    at = at or ago(hours=1)
    seen_at = None if wait_s is None else at + timedelta(seconds=wait_s)
    made = Alarm.objects.create(
        machine=Machine.objects.get_or_create(name=machine, defaults={"area": area})[0],
        **{"started_at": at, "ended_at": at, "seen_at": seen_at, "first_seen_at": seen_at} | fields,
    )
    Alarm.objects.filter(id=made.id).update(raised_at=at)
    made.refresh_from_db()
    return made


def override(alarm, by, state):
    return alarm.reviews.create(
        author=by, decision="override", cause="sensor", reason="Wet.", state=state, seen_through=0
    )
