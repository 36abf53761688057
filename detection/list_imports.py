"""Bringing the register of machines into line with a list. A list never removes anything."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from detection import costs, register
from ml_core.errors import Refusal
from ml_core.examples import canonical
from plant import machines, people
from plant.errors import Conflict
from plant.machine_lists import Entry
from plant.models import Machine, Role, User


@dataclass(frozen=True)
class Change:
    machine: Machine  # as it is now
    values: dict[str, Any]  # by field, for those that differ


@dataclass
class Plan:
    added: list[Machine] = field(default_factory=list)  # not yet saved
    changed: list[Change] = field(default_factory=list)
    same: int = 0

    @property
    def digest(self) -> str:
        """Of all that a preview shows."""
        shown = [*self.added, *(change.machine for change in self.changed)]
        facts = [(m.id, m.name, m.type, m.area, m.criticality) for m in shown]
        return hashlib.sha256(repr((facts, [c.values for c in self.changed])).encode()).hexdigest()


def plan(entries: Sequence[Entry]) -> Plan:
    """What it would do. An empty cell leaves what the machine has."""
    known = {canonical(machine.name): machine for machine in Machine.objects.all()}
    types, areas, sheet = machines.Spellings("type"), machines.Spellings("area"), costs.sheet()
    found = Plan()
    for entry in entries:
        given: dict[str, Any] = {"type": types(entry.type), "area": areas(entry.area)}
        if entry.criticality is not None:
            try:
                register.check_criticality(entry.criticality, sheet)
            except Refusal as refusal:
                raise Refusal(f"{_('row %d') % entry.row}: {refusal}") from None
            given["criticality"] = entry.criticality
        if not (machine := known.get(canonical(entry.name))):
            given["type"] = given["type"] or types(machines.implied_type(entry.name))
            found.added.append(Machine(name=entry.name, **given))
        elif news := {f: v for f, v in given.items() if v and v != getattr(machine, f)}:
            found.changed.append(Change(machine, news))
        else:
            found.same += 1
    return found


@transaction.atomic
def apply(entries: Sequence[Entry], *, previewed: str, by: User) -> Plan:
    """All or nothing, and only what the preview with that digest showed."""
    people.require(by, Role.ADMIN)
    machines.lock_plant()
    due = plan(entries)
    if (due.added or due.changed) and due.digest != previewed:
        raise Conflict(_("The machines have changed since your preview. Look again first."))
    for machine in due.added:
        machines.add(machine, by=by)
    criticality = {}
    for change in due.changed:
        place = dict(change.values)
        if "criticality" in place:
            criticality[change.machine.id] = place.pop("criticality")
        machines.place(change.machine, by=by, **place)
    if criticality:
        register.set_criticality(criticality, by=by)
    return due
