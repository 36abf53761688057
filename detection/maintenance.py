"""Maintenance windows. In one a machine raises nothing, and what is wrong at its end alarms."""

from datetime import datetime, timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, watching
from ml_core.errors import Refusal
from plant import audit, events, machines
from plant.errors import Conflict
from plant.models import Action, Machine, Maintenance, User

State = Maintenance.State
LONGEST, FURTHEST = timedelta(days=14), timedelta(days=366)


@transaction.atomic
def plan(
    machine: Machine, *, by: User, reason: str, end: datetime, start: datetime | None = None
) -> Maintenance:
    """From now, unless it starts later. A window that meets others becomes one with them."""
    machines.lock(machine.id)
    now = timezone.now()
    start = max(start or now, now)
    if not reason.strip():
        raise Refusal(_("Say what work is to be done."))
    if not start < end < now + FURTHEST:
        raise Refusal(_("A window must end after it starts, in the future and within a year."))
    for lapsed in machine.maintenance.unfinished().filter(end__lte=now):
        _advance(lapsed)
    joined = list(machine.maintenance.unfinished().filter(start__lte=end, end__gte=start))
    window = Maintenance(
        machine=machine,
        start=min([start, *(each.start for each in joined)]),
        end=max([end, *(each.end for each in joined)]),
        reason="; ".join(dict.fromkeys([*(each.reason for each in joined), reason.strip()])),
        by=by,
    )
    if window.end - window.start > LONGEST:
        raise Refusal(_("A window lasts at most %(days)d days.") % {"days": LONGEST.days})
    if window.end - window.start > alarms.LONGEST_SHELF and not by.is_supervisor:
        raise PermissionDenied(_("A window of over 12 hours needs a supervisor."))
    machine.maintenance.filter(id__in=[each.id for each in joined]).delete()
    window.save()
    detail = f"{audit.period(window.start, window.end)}: {reason.strip()}"
    audit.record(Action.MAINTENANCE_PLANNED, window, by=by, detail=detail)
    _advance(window)
    return window


@transaction.atomic
def end(window: Maintenance, *, by: User) -> None:
    """End it now, or call it off if it has not begun."""
    machines.lock(window.machine_id)
    if not Maintenance.objects.unfinished().filter(id=window.id).exists():
        raise Conflict(_("This window is already over."))
    if window.start <= (now := timezone.now()):
        window.end = min(window.end, now)
        _advance(window, by)
    else:
        audit.record(Action.MAINTENANCE_ENDED, window, by=by, detail=_("It was called off."))
        events.publish(events.Topic.MACHINE, window.machine_id)
        Maintenance.objects.filter(id=window.id).delete()


def advance_all() -> None:
    now = timezone.now()
    due = Maintenance.objects.unfinished().filter(
        Q(end__lte=now) | Q(start__lte=now, state=State.PLANNED)
    )
    for id, machine_id in due.values_list("id", "machine"):
        with transaction.atomic():
            machines.lock(machine_id)
            if window := due.filter(id=id).first():
                _advance(window)


def _advance(window: Maintenance, by: User | None = None) -> None:
    """Bring it, and its machine's alarms, up to the clock."""
    now, machine = timezone.now(), window.machine
    if window.start <= now:
        window.state = State.OVER if window.end <= now else State.UNDER_WAY
    window.save()
    events.publish(events.Topic.MACHINE, machine.id)
    if window.state == State.UNDER_WAY:
        for alarm in machine.alarms.active():
            alarms.hold(alarm, by=window.by, reason=window.reason, until=window.end)
    elif window.state == State.OVER:
        audit.record(Action.MAINTENANCE_ENDED, window, by=by)
        _watch_again(window)


def _watch_again(window: Maintenance) -> None:
    for alarm in window.machine.alarms.active().filter(raised_at__lte=window.end):
        alarms.rearm(alarm)
    window.machine.feeds.update(reported=False)  # a silence that began meanwhile is news now
    for feed in window.machine.feeds.filter(latest_at__gte=window.start):
        watching.catch_up(feed)
