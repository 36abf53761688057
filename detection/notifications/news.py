"""Deciding who is owed word of an alarm, and when. Each step is harmless to repeat."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Alarm
from detection.models.notifications import Escalation, Notification, Recipient
from detection.notifications import outbox, wording
from plant import audit, events
from plant.models import Action, Maintenance

LASTING = timedelta(minutes=10)  # a data problem that is over sooner is worth no one's walk
UNHEEDED = timedelta(minutes=15)
OLD_NEWS = timedelta(days=1)

Event = Notification.Event


def audible() -> QuerySet[Alarm]:
    """The alarms that are not shelved, on machines in service and not under maintenance."""
    now = timezone.now()
    worked_on = Maintenance.objects.during(now, now).values("machine")
    alarms = Alarm.objects.filter(shelved_until=None, machine__retired_at=None)
    return (
        alarms.exclude(machine__in=worked_on).select_related("machine", "assignee").order_by("id")
    )


def announce(alarm_id: int) -> None:
    """For an alarm that has just been raised, has worsened or has risen in priority."""
    _owe(audible().filter(id=alarm_id, data_problem=False))


def catch_up() -> None:
    """Owe what no change to an alarm sets off.

    That is a data problem that has now lasted, and an unacknowledged alarm that has come out of
    the shelf or of maintenance, or that a change of costs or of recipients has made someone's.
    """
    lasted = Q(data_problem=True, raised_at__lte=timezone.now() - LASTING)
    _owe(audible().filter(Q(data_problem=False, seen_at=None) | lasted, ended_at=None))


def escalate_unheeded() -> None:
    unheeded = (
        audible()
        .filter(
            # One that has ended, and is unseen again for the sake of its answer, is no emergency.
            Q(ended_at=None) | Q(first_seen_at=None) | Q(ended_at__gt=F("alerted_at")),
            data_problem=False,
            priority=Alarm.Priority.HIGH,
            seen_at=None,
            closed_at=None,
            alerted_at__lte=timezone.now() - UNHEEDED,
        )
        .exclude(ended_at__lt=timezone.now() - OLD_NEWS)
    )
    done = set(Escalation.objects.filter(alarm__in=unheeded).values_list("key", flat=True))
    why = _("Not acknowledged for %d minutes.") % (UNHEEDED // timedelta(minutes=1))
    for alarm in unheeded:
        if (key := unheeded_key(alarm)) not in done:
            escalate(alarm, Event.ESCALATED, key, why)


def unheeded_key(alarm: Alarm) -> str:
    """It differs for each time that the alarm became unseen."""
    return f"alarm-{alarm.id}-unacknowledged-{alarm.alerted_at.timestamp() * 1000:.0f}"


@transaction.atomic
def escalate(alarm: Alarm, event: Notification.Event, key: str, why: str, **facts: Any) -> None:
    """Tell everyone in the alarm's area, whatever their lowest priority, once for this key."""
    if Escalation.objects.get_or_create(key=key, alarm=alarm)[1]:
        audit.record(Action.ESCALATED, alarm, detail=why)
        events.publish(events.Topic.ALARM, alarm.id)
        told = [each for each in _listening() if each.covers(alarm.machine.area)]
        outbox.add([_notification(each, alarm, event, key, why=why, **facts) for each in told])


def _owe(alarms: QuerySet[Alarm]) -> None:
    if not (recipients := _listening()):
        return
    past = Notification.objects.filter(alarm__in=alarms, event__in=[Event.RAISED, Event.WORSENED])
    had = set(past.values_list("recipient", "alarm", "key"))
    knows = {(recipient_id, alarm_id) for recipient_id, alarm_id, _key in had}

    def owed(alarm: Alarm) -> Iterable[Notification]:
        key = f"alarm-{alarm.id}-alert-{alarm.alerts}"
        for each in recipients:
            if each.wants(alarm) and (each.id, alarm.id, key) not in had:
                if (each.id, alarm.id) in knows:
                    yield _notification(each, alarm, Event.WORSENED, key, why=alarm.alerted_why)
                else:
                    yield _notification(each, alarm, Event.RAISED, key, why="")

    outbox.add([notification for alarm in alarms for notification in owed(alarm)])


def _listening() -> list[Recipient]:
    return list(Recipient.objects.filter(paused=False))


def _notification(
    recipient: Recipient, alarm: Alarm, event: Notification.Event, key: str, **facts: Any
) -> Notification:
    return Notification(
        recipient=recipient,
        key=key,
        event=event,
        alarm=alarm,
        shown_id=alarm.shown_id,
        facts=wording.facts(alarm) | facts,
    )
