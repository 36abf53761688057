"""Closing an alarm with what was found, which can contradict what was answered."""

from collections.abc import Iterable

from django.db import transaction
from django.utils.translation import gettext as _

from detection import alarms
from detection.models import Alarm
from feedback.reviewing import reviews
from ml_core.errors import Refusal
from plant import faults as fault_names
from plant import repairs
from plant.models import User


@transaction.atomic
def close(
    alarm: Alarm,
    *,
    by: User,
    note: str,
    cause: str = "",
    faults: Iterable[str] = (),
    repaired: bool = False,
    alerts: int | None = None,
) -> bool:
    """`note` is what was done. Says whether the cause has suspended the alarm's label."""
    found = fault_names.tidy(faults)
    cause = cause or (Alarm.Cause.FAULT if found else Alarm.Cause.UNKNOWN)
    if found and cause != Alarm.Cause.FAULT:
        raise Refusal(_("That cause says there is no fault, so name none."))
    alarms.close(alarm, by=by, note=note, cause=cause, found=found, alerts=alerts)
    if repaired:
        alarm.repair = repairs.log(alarm.machine, by=by, note=note)
        alarm.save(update_fields=["repair"])
    reviews.name_as_found(alarm, by)
    return reviews.suspend_if_contradicted(alarm, by)
