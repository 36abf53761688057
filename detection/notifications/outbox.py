"""What recipients are owed, and the record of each attempt to deliver it.

One sender at a time holds a recipient, by a lease. A message is marked sent after it has gone, so a
crash can repeat one but never lose one.
"""

from collections.abc import Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models.notifications import Notification, Recipient
from plant import audit, clock, events, jobs, workers
from plant.models import Action

DELIVER = "chores.deliver"
LEASE = timedelta(minutes=1)  # longer than one message may take
FIRST_RETRY, LONGEST_RETRY = timedelta(seconds=10), timedelta(minutes=5)
GIVE_UP_AFTER = timedelta(hours=24)
KEPT_FOR = timedelta(days=90)

Event, State = Notification.Event, Notification.State


def waiting() -> QuerySet[Notification]:
    return Notification.objects.filter(state=State.WAITING)


def due() -> QuerySet[Notification]:
    return waiting().filter(due_at__lte=timezone.now())


def given_up() -> QuerySet[Notification]:
    return Notification.objects.filter(state=State.FAILED).exclude(event=Event.TEST)


def add(notifications: Sequence[Notification]) -> None:
    """Owe these, but for any that their recipient is owed or has had already."""
    Notification.objects.bulk_create(notifications, ignore_conflicts=True)
    if notifications:
        events.publish(events.Topic.NOTIFICATION, notifications[0].recipient_id)


def hurry(recipient: Recipient) -> None:
    events.publish(events.Topic.NOTIFICATION, recipient.id)
    transaction.on_commit(lambda: jobs.wake(DELIVER), robust=True)


def claim() -> list[Recipient]:
    """Take the lease of each recipient that is owed something now, and that no one else holds."""
    if workers.was_cut_off():  # a sender may have yet to write down what it sent
        return []
    owed = Recipient.objects.filter(id__in=due().values("recipient"))
    return [each for each in owed.filter(busy_until__lte=clock.now()) if hold(each)]


def hold(recipient: Recipient, length: timedelta = LEASE) -> bool:
    """Take, renew or end a lease. It fails if someone else has done so since this was read."""
    ours = Recipient.objects.filter(id=recipient.id, busy_until=recipient.busy_until)
    until = clock.now() + length
    if held := ours.update(busy_until=until):
        recipient.busy_until = until
    return bool(held)


def release(recipient: Recipient) -> None:
    hold(recipient, timedelta(0))


@transaction.atomic
def note_sent(recipient: Recipient, batch: Sequence[Notification], error: str = "") -> None:
    """With an error if it reached only some of the recipient's addresses."""
    now, state = timezone.now(), State.FOLDED if len(batch) > 1 else State.SENT
    _rows(batch).update(state=state, sent_at=now, attempts=F("attempts") + 1, error=error)
    failures = F("failures") + 1 if error else 0
    _as_tried(recipient).update(reached_at=now, failures=failures, error=error)
    waiting().filter(recipient=recipient, due_at__gt=now).update(due_at=now)  # it is back
    said = _("%s, in a summary") % recipient if len(batch) > 1 else recipient.name
    for alarm in {each.alarm for each in batch if each.alarm}:
        audit.record(Action.NOTIFIED, alarm, detail=said)
        events.publish(events.Topic.ALARM, alarm.id)
    events.publish(events.Topic.NOTIFICATION, recipient.id)


@transaction.atomic
def note_failure(recipient: Recipient, batch: Sequence[Notification], why: str) -> None:
    """Back off with all that is due, since the rest would most likely fare no better."""
    _rows(batch).update(attempts=F("attempts") + 1, error=why)
    _rows(batch).filter(event=Event.TEST).update(state=State.FAILED)  # someone awaits the answer
    if _as_tried(recipient).update(failures=F("failures") + 1, error=why):
        now, failures = timezone.now(), _as_tried(recipient).get().failures
        delay = min(FIRST_RETRY * 2 ** min(failures - 1, 16), LONGEST_RETRY)
        owed = due().filter(recipient=recipient).exclude(event=Event.TEST)
        owed.filter(queued_at__lte=now - GIVE_UP_AFTER).update(state=State.FAILED, error=why)
        owed.update(due_at=now + delay, error=why)
    events.publish(events.Topic.NOTIFICATION, recipient.id)


def prune() -> None:
    """The rows of an active alarm stay, since they are what keeps it from being told again."""
    old = Notification.objects.filter(queued_at__lt=timezone.now() - KEPT_FOR)
    old.filter(Q(alarm=None) | Q(alarm__ended_at__isnull=False)).delete()


def _rows(batch: Sequence[Notification]) -> QuerySet[Notification]:
    return Notification.objects.filter(id__in=[each.id for each in batch])


def _as_tried(recipient: Recipient) -> QuerySet[Recipient]:
    """Nothing, if its URL has been changed meanwhile: the outcome says nothing of the new one."""
    return Recipient.objects.filter(id=recipient.id, url=recipient.url)
