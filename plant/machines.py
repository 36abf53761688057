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
        machine.full_clean()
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


def lock(machine_id: int) -> Machine:
    """Take turns, until the transaction ends, with all else that changes this machine's records."""
    return Machine.objects.select_for_update().get(id=machine_id)
