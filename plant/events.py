"""The numbered record of changes that keeps open pages current."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from plant.models import Event

Topic = Event.Topic
KEPT_FOR = timedelta(days=1)


def publish(topic: Topic, subject_id: int) -> None:
    Event.objects.create(topic=topic, subject_id=subject_id)


def latest_number() -> int:
    return Event.objects.order_by("-id").values_list("id", flat=True).first() or 0


def after(number: int, limit: int = 500) -> list[dict[str, Any]]:
    events = Event.objects.filter(id__gt=number).order_by("id")[:limit]
    return [{"number": e.id, "topic": e.topic, "id": e.subject_id} for e in events]


def prune() -> None:
    Event.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
