"""Areas. One exists for as long as a machine is in it."""

from collections import Counter
from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from detection.notifications import recipients
from ml_core.errors import Refusal
from ml_core.examples import canonical
from plant import audit, events, machines, names, people
from plant.errors import Conflict
from plant.models import Action, Machine, Role, User


def counts() -> dict[str, int]:
    """Of machines in service, by area. Those in none come last, under the empty name."""
    spelled = machines.Spellings("area")
    found = Counter(map(spelled, Machine.objects.in_service().values_list("area", flat=True)))
    return {area: found[area] for area in [*spelled.listed(), ""] if area or found[area]}


@transaction.atomic
def rename(area: str, name: str, *, by: User) -> None:
    people.require(by, Role.ADMIN)
    machines.lock_plant()
    name = names.required(name)
    if canonical(name) != canonical(area) and _members(name):
        raise Conflict(
            _("There is already an area named “%(name)s”. Merge the two instead.") % {"name": name}
        )
    _replace(area, name, by=by)


@transaction.atomic
def merge(area: str, into: str, *, by: User) -> None:
    people.require(by, Role.ADMIN)
    machines.lock_plant()
    if canonical(area) == canonical(into):
        raise Refusal(_("Choose two different areas."))
    _replace(area, _existing(into)[0].area, by=by)


@transaction.atomic
def move(chosen: Iterable[Machine], area: str, *, by: User) -> None:
    """Into an area that may be new, or with no name out of any."""
    machines.lock_plant()
    for machine in chosen:
        machines.place(machine, by=by, area=area)


def _replace(area: str, name: str, *, by: User) -> None:
    """Whoever was notified of the old one is notified of the new."""
    members = _existing(area)
    Machine.objects.filter(id__in=[machine.id for machine in members]).update(area=name)
    for spelling in {machine.area for machine in members}:
        recipients.rename_area(spelling, name)
    audit.record(Action.AREA_CHANGED, by, by=by, detail=f"{members[0].area} → {name}")
    events.publish(events.Topic.MACHINE, members[0].id)


def _existing(area: str) -> list[Machine]:
    if members := _members(area):
        return members
    raise Conflict(_("There is no longer an area named “%(name)s”.") % {"name": area})


def _members(area: str) -> list[Machine]:
    return [m for m in Machine.objects.exclude(area="") if canonical(m.area) == canonical(area)]
