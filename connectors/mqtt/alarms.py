"""Publishing what happens to alarms, in order and at least once.

The audit log is the outbox: its entries commit with the changes, and stay. One message is in
flight at a time, and it counts as told only once the broker has acknowledged it.
"""

import json
from datetime import timedelta
from typing import NamedTuple

from django.db.models import Max
from django.utils import timezone

from connectors.models import Broker
from connectors.mqtt import topics
from detection.models import Alarm
from detection.models.notifications import Site
from detection.notifications import wording
from plant.models import Action, AuditEntry

TOLD = (
    *(Action.RAISED, Action.WORSENED, Action.RETURNED_TO_NORMAL, Action.ACKNOWLEDGED),
    *(Action.SHELVED, Action.UNSHELVED, Action.CLOSED),
)
# PostgreSQL can commit an entry after one with a higher id, but not so much later.
SETTLED = timedelta(minutes=1)
UNFIT = str.maketrans("+#", "__")


class Telling(NamedTuple):
    entry_id: int
    topic: str
    payload: str


def newest_entry() -> int:
    return AuditEntry.objects.aggregate(id=Max("id"))["id"] or 0


def next_owed() -> Telling | None:
    broker = Broker.objects.only("alarm_topic", "told_to", "told").get()
    if not broker.alarm_topic:
        return None
    later = AuditEntry.objects.filter(id__gt=broker.told_to).order_by("id")
    old = later.filter(at__lt=timezone.now() - SETTLED).aggregate(id=Max("id"))["id"]
    owed = later.filter(action__in=TOLD).exclude(id__in=broker.told).first()
    if old and (told_to := min(old, owed.id - 1) if owed else old) > broker.told_to:
        told = [each for each in broker.told if each > told_to]
        Broker.objects.filter(told_to=broker.told_to).update(told_to=told_to, told=told)
    return _telling(owed, broker.alarm_topic) if owed else None


def note_told(telling: Telling) -> None:
    told = Broker.objects.values_list("told", flat=True).get()
    Broker.objects.update(told=[*told, telling.entry_id])


def is_ours(topic: str, pattern: str) -> bool:
    """Whether alarms are published there. A machine's name may fill several levels."""
    before, named, after = pattern.partition(topics.MACHINE)
    return topic.startswith(before) and topic.endswith(after) if named else topic == pattern


def _telling(entry: AuditEntry, pattern: str) -> Telling:
    alarm, address = Alarm.objects.get(id=entry.subject_id), Site.get().address
    fields = {
        "id": entry.id,
        "event": entry.action,
        "at": timezone.localtime(entry.at).isoformat(timespec="seconds"),
        **wording.facts(alarm),
        "state": alarm.state.value,
        "url": address and f"{address}/alarms/{alarm.id}/",
    }
    topic = pattern.replace(topics.MACHINE, alarm.machine.name.translate(UNFIT))
    return Telling(entry.id, topic, json.dumps(fields))
