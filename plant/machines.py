from collections.abc import Iterable

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.examples import canonical
from plant import audit, events, names, people
from plant.errors import Conflict
from plant.models import Action, Machine, Role, User


class Spellings:
    """The types or the areas in use, so that letter case never makes two of one."""

    def __init__(self, field: str, without: Machine | None = None) -> None:
        used = Machine.objects.exclude(id=without.id if without else 0).order_by()
        spellings = sorted(used.values_list(field, flat=True).distinct(), reverse=True)
        self._known = {canonical(text): text for text in spellings}

    def __call__(self, text: str) -> str:
        """As it is already spelled, or else as it will be from now on."""
        return self._known.setdefault(canonical(text), names.tidy(text))

    def listed(self) -> list[str]:
        return [self._known[name] for name in sorted(self._known) if name]


def find(name: str) -> Machine | None:
    """The machine of that name, however it is spaced or capitalised."""
    found = Machine.objects.filter(name__iexact=" ".join(name.split())).first()
    if found or name.isascii():
        return found
    # SQLite knows the capitals of English alone.
    return next((m for m in Machine.objects.all() if canonical(m.name) == canonical(name)), None)


def described(name: str, *, type: str = "", area: str = "", simulated: bool = False) -> Machine:
    """A checked machine, not yet saved."""
    name = _free(name)
    return Machine(
        name=name,
        type=Spellings("type")(type or implied_type(name)),
        area=Spellings("area")(area),
        simulated=simulated,
    )


def implied_type(name: str) -> str:
    """`fan/id_00` is of the type `fan` unless told otherwise."""
    return name.rpartition("/")[0]


@transaction.atomic
def add(machine: Machine, *, by: User | None) -> Machine:
    people.require(by, Role.ADMIN)
    try:
        machine.save()
    except IntegrityError as error:
        raise Conflict(
            _("%(name)s was added just now by someone else.") % {"name": machine}
        ) from error
    audit.record(Action.MACHINE_ADDED, machine, by=by)
    events.publish(events.Topic.MACHINE, machine.id)
    return machine


@transaction.atomic
def rename(machine: Machine, name: str, *, by: User) -> None:
    """Its models go on knowing it by its key."""
    people.require(by, Role.ADMIN)
    before = lock(machine.id)
    if (name := _free(name, before)) != before.name:
        machine.name, machine.kept_key = name, before.key
        machine.save(update_fields=["name", "kept_key"])
        changed(machine, f"{before} → {name}", by=by)


@transaction.atomic
def place(machine: Machine, *, by: User, **settings: str) -> None:
    """Change its type or its area. Machines of one type share what is taught, once retrained."""
    people.require(by, Role.ADMIN)
    # An area is respelled for all at once, with its notifications. A type has no other way.
    without = {"type": machine, "area": None}
    given = {field: Spellings(field, without[field])(value) for field, value in settings.items()}
    if news := {field: value for field, value in given.items() if value != getattr(machine, field)}:
        Machine.objects.filter(id=machine.id).update(**news)
        changed(machine, ", ".join(f"{f} {value or '-'}" for f, value in news.items()), by=by)


def changed(machine: Machine, detail: str, *, by: User) -> None:
    audit.record(Action.MACHINE_CHANGED, machine, by=by, detail=detail)
    events.publish(events.Topic.MACHINE, machine.id)


def require_in_service(machine: Machine) -> None:
    if machine.retired_at:
        raise Refusal(
            _("%(name)s is retired, and takes no data until an admin brings it back.")
            % {"name": machine}
        )


def lock(machine_id: int) -> Machine:
    """Take turns, until the transaction ends, with all else that changes this machine's records."""
    # A lock on its key too would hold up, and could deadlock with, any insert that names it.
    return Machine.objects.select_for_update(no_key=True).get(id=machine_id)


def lock_all(machine_ids: Iterable[int]) -> dict[int, Machine]:
    """Always in one order, so that two who want several cannot each wait for the other."""
    locked = (
        Machine.objects.select_for_update(no_key=True).filter(id__in={*machine_ids}).order_by("id")
    )
    return {machine.id: machine for machine in locked}


def lock_plant() -> None:
    """For the rare changes that touch any machine's records. It comes before any other lock."""
    lock_all(Machine.objects.values_list("id", flat=True))


def _free(name: str, own: Machine | None = None) -> str:
    name = names.required(name)
    if (known := find(name)) and known != own:
        taken = _("There is already a machine named %(name)s.")
        if known.retired_at:
            taken = _("A retired machine is named %(name)s. Bring it back, or rename it first.")
        raise Refusal(taken % {"name": known})
    return name
