"""A machine's channels: made as they first appear, and described by people."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.tables import MAX_CHANNELS
from plant import audit, events, machines, people
from plant.models import Action, Channel, Machine, Role, User

SETTINGS = ("unit", "context", "low", "high")


def enrol(machine: Machine, units: Mapping[str, str]) -> list[str]:
    """The machine's spelling of each name, adding those that are new. The caller holds its lock."""
    known = {channel.key: channel for channel in machine.channels.all()}
    changed = [c for name, unit in units.items() if (c := _admit(machine, known, name, unit))]
    Channel.objects.bulk_update([channel for channel in changed if channel.id], ["unit"])
    if Channel.objects.bulk_create(channel for channel in changed if not channel.id):
        events.publish(events.Topic.MACHINE, machine.id)
    return [known[canonical(name)].name for name in units]


def objections(machine: Machine, named: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Why some names and units could not be enrolled, for a feed that must go on without them."""
    known = {channel.key: channel for channel in machine.channels.all()}
    found = {}
    for name, unit in named:
        try:
            _admit(machine, known, name, unit)
        except Refusal as refusal:
            found[name, unit] = str(refusal)
    return found


def _admit(machine: Machine, known: dict[str, Channel], name: str, unit: str) -> Channel | None:
    """The unsaved channel, if it is new or has gained a unit."""
    if (channel := known.get(key := canonical(name))) is None:
        if len(known) >= MAX_CHANNELS:
            raise Refusal(
                _("%(machine)s would have more than %(most)d channels, which is the limit")
                % {"machine": machine, "most": MAX_CHANNELS}
            )
        known[key] = _checked(Channel(machine=machine, name=name, key=key, unit=unit))
        return known[key]
    if unit and not channel.unit:
        channel.unit = unit
        return _checked(channel)
    if unit and _unit_key(unit) != _unit_key(channel.unit):
        raise Refusal(
            _(
                "%(name)s is in %(new)s here, but in %(old)s on %(machine)s; "
                "give it another name, or correct the unit"
            )
            % {"name": name, "new": unit, "old": channel.unit, "machine": machine}
        )
    return None


@transaction.atomic
def describe(channel: Channel, *, by: User | None, **settings: Any) -> bool:
    """Change its unit, its fixed limits or whether it is context; say whether anything changed."""
    people.require(by, Role.ADMIN)
    changed = [n for n in SETTINGS if n in settings and settings[n] != getattr(channel, n)]
    if not changed:
        return False
    for name in changed:
        setattr(channel, name, settings[name])
    _checked(channel).save(update_fields=changed)
    said = ", ".join(f"{n} {'-' if settings[n] in (None, '') else settings[n]}" for n in changed)
    audit.record(Action.CHANNEL_CHANGED, channel, by=by, detail=f"{channel}: {said}")
    events.publish(events.Topic.MACHINE, channel.machine_id)
    return True


@transaction.atomic
def remove(channel: Channel, *, by: User | None) -> None:
    """Stop listing it and waiting for it. Its readings stay, and a new one brings it back."""
    people.require(by, Role.ADMIN)
    if channel.context:  # its readings would be taken for the machine's own doing
        raise Refusal(_("%(name)s is context, so it cannot be removed") % {"name": channel})
    machines.lock(channel.machine_id)
    audit.record(Action.CHANNEL_CHANGED, channel, by=by, detail=_("%s: removed") % channel)
    channel.delete()
    events.publish(events.Topic.MACHINE, channel.machine_id)


def mark_context(machine: Machine, names: Collection[str], *, by: User | None) -> None:
    for channel in machine.channels.filter(key__in=[canonical(name) for name in names]):
        describe(channel, by=by, context=True)


def _unit_key(unit: str) -> tuple[str, bool]:
    """RPM is rpm, but MW is not mW."""
    return canonical(unit), unit.startswith("M")


def _checked(channel: Channel) -> Channel:
    name = channel.name[:100]
    if not (channel.name + channel.unit).isprintable():
        raise Refusal(_("%(name)r: a channel cannot hold control codes") % {"name": name})
    given = [limit for limit in (channel.low, channel.high) if limit is not None]
    if not all(map(math.isfinite, given)) or given != sorted(set(given)):
        raise Refusal(_("%(name)s: the low limit must be below the high one") % {"name": name})
    try:
        channel.clean_fields(exclude=["machine"])
    except ValidationError as error:
        raise Refusal(f"{name}: {error.messages[0]}") from error
    return channel
