"""One turn at sending a recipient what it is owed, with a flood folded into a summary."""

import logging
from datetime import timedelta
from functools import partial

from django.db import connection
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models.notifications import Notification, Recipient, Site
from detection.notifications import news, outbox, wording
from detection.notifications.failures import Failure
from plant import events, workers

SENTENCE_WAIT = timedelta(seconds=4)
FLOOD, FLOOD_WINDOW = 5, timedelta(minutes=10)  # this many go out singly within this time
GATHER = timedelta(minutes=2)  # the longest that the rest wait for their summary

Event, State = Notification.Event, Notification.State
log = logging.getLogger(__name__)


def take_turn(recipient: Recipient) -> None:
    """The caller has claimed the recipient. A turn ends at the first failure."""
    try:
        while not workers.stopping.is_set() and outbox.hold(recipient):
            recipient.refresh_from_db(fields=["name", "url"])
            _withdraw(recipient)
            if not (batch := _next_batch(recipient)):
                break
            failure = _send(recipient, batch)
            if failure and not failure.partial:
                outbox.note_failure(recipient, batch, failure.why)
                break
            # It has gone, and would go again if that were not written down.
            workers.outlast(
                partial(outbox.note_sent, recipient, batch, failure.why if failure else "")
            )
    finally:
        workers.outlast(partial(outbox.release, recipient))


def _withdraw(recipient: Recipient) -> None:
    """Take back what has been overtaken while it waited."""
    owed = outbox.due().filter(recipient=recipient).exclude(event__in=[Event.TEST, Event.OVERDUE])
    escalations = owed.filter(event=Event.ESCALATED)
    heeded = [
        each.id
        for each in escalations.select_related("alarm")
        if each.alarm and (each.alarm.seen_at or each.key != news.unheeded_key(each.alarm))
    ]
    dropped = owed.filter(id__in=heeded).update(state=State.DROPPED)
    # Deleted, so that it is owed again if the alarm comes back unacknowledged.
    silenced = owed.exclude(alarm__in=news.audible().filter(notifications__in=owed))
    if silenced.delete()[0] or dropped:
        events.publish(events.Topic.NOTIFICATION, recipient.id)


def _next_batch(recipient: Recipient) -> list[Notification]:
    now = timezone.now()
    owed = outbox.due().filter(recipient=recipient)
    if test := owed.filter(event=Event.TEST).last():
        return [test]
    rows = owed.select_related("alarm__assignee", "shown__explanation")
    rows = rows.defer("shown__explanation__pictures", "shown__explanation__record")
    # What has failed goes last, so that one message that is always refused holds up no other.
    rows = rows.order_by("attempts", F("alarm__priority").desc(nulls_last=True), "id")
    ready = [each for each in rows if _ready(each)]
    lately = recipient.notifications.filter(state=State.SENT, sent_at__gt=now - FLOOD_WINDOW)
    if lately.exclude(event=Event.TEST).count() < FLOOD:
        return ready[:1]
    return ready if any(each.created_at <= now - GATHER for each in ready) else []


def _ready(notification: Notification) -> bool:
    waited = notification.created_at <= timezone.now() - SENTENCE_WAIT
    return waited or notification.shown is None or bool(wording.sentence(notification))


def _send(recipient: Recipient, batch: list[Notification]) -> Failure | None:
    from detection.notifications import services  # apprise, which most processes can do without

    message = wording.message(batch, Site.get().address)
    connection.close()  # slow recipients must not use up the database's connections
    try:
        return services.send(recipient.url, message)
    except Exception as error:
        log.error("Sending to %r failed with %s", recipient.name, type(error).__name__)
        return Failure(_("Harken could not send it. Check the URL."))
