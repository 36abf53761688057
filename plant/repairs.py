from datetime import datetime

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import audit, events
from plant.captures import EARLIEST
from plant.models import Action, Machine, Repair, User


@transaction.atomic
def log(machine: Machine, *, by: User, note: str, at: datetime | None = None) -> Repair:
    if not note.strip():
        raise Refusal(_("Say what was repaired."))
    if at and not EARLIEST <= at <= timezone.now():
        raise Refusal(_("Check the time: a repair is logged once it is done."))
    repair = machine.repairs.create(at=at or timezone.now(), note=note.strip(), by=by)
    audit.record(Action.REPAIRED, repair, by=by, detail=repair.note)
    events.publish(events.Topic.MACHINE, machine.id)
    return repair
