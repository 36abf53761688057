"""The plant's register of machines: adding, changing and retiring one."""

import math
from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, costs, silences
from ml_core.errors import Refusal
from plant import audit, events, machines, people
from plant.models import Action, Machine, Role, User


@transaction.atomic
def add(name: str, *, by: User, criticality: float | None = None, **place: str) -> Machine:
    machine = machines.described(name, type=place.get("type", ""), area=place.get("area", ""))
    if criticality is not None:
        check_criticality(criticality, costs.sheet())
        machine.criticality = criticality
    return machines.add(machine, by=by)


@transaction.atomic
def change(
    machine: Machine,
    *,
    by: User,
    name: str | None = None,
    criticality: float | None = None,
    **place: str,
) -> None:
    """All of it or none. What is not given stays."""
    machines.lock_plant()
    machines.place(machine, by=by, **place)
    if criticality not in (None, machine.criticality):
        set_criticality({machine.id: criticality or 0}, by=by)
    if name is not None:
        machines.rename(machine, name, by=by)


def set_criticality(by_machine: Mapping[int, float], *, by: User) -> None:
    """It is a cost, so thresholds and the queue follow at once."""
    now = costs.sheet()
    for value in by_machine.values():
        check_criticality(value, now)
    costs.save(replace(now, criticality={**now.criticality, **by_machine}), by=by)


def check_criticality(value: float, sheet: costs.Sheet) -> None:
    if not 0 < value < math.inf:
        raise Refusal(_("A criticality is a number above 0, such as 1 or 2.5."))
    costs.check(replace(sheet, criticality={0: value}))


@transaction.atomic
def retire(machine: Machine, *, by: User) -> None:
    """Its history stays. Its alarms are closed, and its silence is no data problem."""
    people.require(by, Role.ADMIN)
    if machines.lock(machine.id).retired_at:
        return
    machine.retired_at = timezone.now()
    machine.save(update_fields=["retired_at"])
    for alarm in machine.alarms.listed().filter(closed_at=None):
        alarms.close(alarm, by=by, note=_("The machine was retired."))
    machine.feeds.update(overdue_at=None, troubled_since=None)
    audit.record(Action.MACHINE_RETIRED, machine, by=by)
    events.publish(events.Topic.MACHINE, machine.id)


@transaction.atomic
def bring_back(machine: Machine, *, by: User) -> None:
    people.require(by, Role.ADMIN)
    if machines.lock(machine.id).retired_at:
        machine.retired_at = None
        machine.save(update_fields=["retired_at"])
        silences.expect_again(machine)
        machines.changed(machine, _("back in service"), by=by)
