"""Choosing who is told. A recipient's URL goes in, and never comes out again."""

from collections.abc import Sequence
from uuid import uuid4

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection.models import Alarm
from detection.models.notifications import Notification, Recipient
from detection.notifications import outbox
from ml_core.errors import Refusal
from plant import audit, events, people
from plant.errors import Conflict
from plant.models import Action, Role, User

CHOICES = ["name", "areas", "lowest_priority", "data_problems", "escalations_only"]
STANDING = ["url", "service", "reached_at", "failures", "error"]


@transaction.atomic
def save(
    recipient: Recipient | None = None,
    *,
    by: User | None,
    name: str,
    url: str = "",
    areas: Sequence[str] = (),
    lowest_priority: int = Alarm.Priority.MEDIUM,
    data_problems: bool = True,
    escalations_only: bool = False,
) -> Recipient:
    """Add a recipient, or change one, which keeps its URL unless it is given another."""
    from detection.notifications import services  # apprise, which most processes can do without

    people.require(by, Role.ADMIN)
    recipient, name = recipient or Recipient(), " ".join(name.split())
    if not 0 < len(name) <= 100 or not name.isprintable():
        raise Refusal(_("Give the recipient a name of up to 100 characters."))
    recipient.name, recipient.areas = name, sorted(set(areas))
    recipient.lowest_priority = Alarm.Priority(lowest_priority)
    recipient.data_problems, recipient.escalations_only = data_problems, escalations_only
    new, fields = recipient.id is None, CHOICES
    if url or new:
        recipient.url, recipient.service = services.checked(url)
        recipient.reached_at, recipient.failures, recipient.error = None, 0, ""
        fields = CHOICES + STANDING
    try:
        recipient.save(update_fields=None if new else fields)
    except IntegrityError:  # not chained, since a database's complaint may quote the row
        raise Conflict(_("There is already a recipient named %s.") % name) from None
    if url:
        outbox.waiting().filter(recipient=recipient).update(due_at=timezone.now())
    did = _("Added %s") if new else _("Changed %s, with a new URL") if url else _("Changed %s")
    _changed(recipient, by, f"{did % name} ({recipient.service}): {terms(recipient)}")
    return recipient


@transaction.atomic
def pause(recipient: Recipient, *, by: User | None, paused: bool = True) -> None:
    """What a paused recipient misses is not saved up for it."""
    people.require(by, Role.ADMIN)
    if Recipient.objects.filter(id=recipient.id).exclude(paused=paused).update(paused=paused):
        if paused:  # deleted, so that alarms which still call for it are owed again on resuming
            outbox.waiting().filter(recipient=recipient).delete()
        _changed(recipient, by, (_("Paused %s") if paused else _("Resumed %s")) % recipient)


@transaction.atomic
def remove(recipient: Recipient, *, by: User | None) -> None:
    people.require(by, Role.ADMIN)
    _changed(recipient, by, _("Removed %s") % recipient)
    recipient.delete()


@transaction.atomic
def send_test(recipient: Recipient, *, by: User | None) -> None:
    """It goes by way of the outbox and the worker, so that it tests those too."""
    people.require(by, Role.ADMIN)
    recipient.notifications.create(key=f"test-{uuid4().hex}", event=Notification.Event.TEST)
    outbox.hurry(recipient)


@transaction.atomic
def send_again(recipient: Recipient, *, by: User | None) -> int:
    """Put what was given up on back in the outbox, and say how much that is."""
    people.require(by, Role.ADMIN)
    now = timezone.now()
    lost = outbox.given_up().filter(recipient=recipient)
    count = lost.update(state=Notification.State.WAITING, queued_at=now, due_at=now)
    outbox.hurry(recipient)
    return count


@transaction.atomic
def rename_area(old: str, new: str) -> None:
    """Keep an area's recipients with its machines. The caller has checked the role."""
    for recipient in Recipient.objects.select_for_update():
        if old in recipient.areas:
            recipient.areas = sorted({new if area == old else area for area in recipient.areas})
            recipient.save(update_fields=["areas"])
            events.publish(events.Topic.NOTIFICATION, recipient.id)


def terms(recipient: Recipient) -> str:
    """What it is told of, in a line."""
    where = ", ".join(area or _("No area") for area in recipient.areas) or _("All areas")
    if recipient.escalations_only:
        return f"{where} · {_('escalations only')}"
    what = {
        Alarm.Priority.LOW: _("every priority"),
        Alarm.Priority.MEDIUM: _("medium and high priority"),
        Alarm.Priority.HIGH: _("high priority"),
    }[Alarm.Priority(recipient.lowest_priority)]
    return " · ".join([where, what, *([_("data problems")] if recipient.data_problems else [])])


def _changed(recipient: Recipient, by: User | None, detail: str) -> None:
    audit.record(Action.NOTIFICATIONS_CHANGED, recipient, by=by, detail=detail)
    events.publish(events.Topic.NOTIFICATION, recipient.id)
