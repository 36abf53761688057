from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import audit, events, people
from plant.errors import Conflict
from plant.models import Action, Machine, Role, User


def find(name: str) -> Machine | None:
    """The machine of that name, however it is spaced or capitalised."""
    return Machine.objects.filter(name__iexact=" ".join(name.split())).first()


def described(name: str, *, type: str = "", area: str = "", simulated: bool = False) -> Machine:
    """A checked machine, not yet saved. `fan/id_00` is of the type `fan` unless told otherwise."""
    name = " ".join(name.split())
    machine = Machine(
        name=name, type=type or name.rpartition("/")[0], area=area, simulated=simulated
    )
    if not name.isprintable():
        raise Refusal(_("%(name)r: a machine's name cannot hold control codes") % {"name": name})
    if known := find(name):
        raise Refusal(_("There is already a machine named %(name)s.") % {"name": known})
    try:
        machine.full_clean(validate_constraints=False)  # saving finds it a free key
    except ValidationError as error:
        raise Refusal(f"{name[:100]}: {' '.join(error.messages)}") from error
    return machine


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
def place(machine: Machine, *, by: User, **settings: str) -> None:
    """Change its type or its area. Machines of one type share what is taught, once retrained."""
    people.require(by, Role.ADMIN)
    given = {
        name: " ".join(settings[name].split()) for name in ("type", "area") if name in settings
    }
    if not (changed := {n: value for n, value in given.items() if value != getattr(machine, n)}):
        return
    if any(len(value) > 100 or not value.isprintable() for value in changed.values()):
        raise Refusal(_("A type or an area has at most 100 characters, and no control codes."))
    Machine.objects.filter(id=machine.id).update(**changed)
    said = ", ".join(f"{name} {value or '-'}" for name, value in changed.items())
    audit.record(Action.MACHINE_CHANGED, machine, by=by, detail=said)
    events.publish(events.Topic.MACHINE, machine.id)


def lock(machine_id: int) -> Machine:
    """Take turns, until the transaction ends, with all else that changes this machine's records."""
    return Machine.objects.select_for_update().get(id=machine_id)
