"""Whether someone would be told of an alarm. Every page asks, so this stays cheap."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection.models.notifications import FAILING, Recipient
from plant.models import Machine


def warning() -> str:
    """One sentence on why an alarm might reach no one, or nothing if all is well."""
    listening = list(Recipient.objects.filter(paused=False).defer("url"))
    if not (first_line := [each for each in listening if not each.escalations_only]):
        return _("No one is notified of alarms.")
    if failing := [each.name for each in listening if each.failures >= FAILING]:
        return ngettext(
            "Notifications are not reaching %(name)s.",
            "Notifications are not reaching %(count)d recipients.",
            len(failing),
        ) % {"name": failing[0], "count": len(failing)}
    if not (areas := _uncovered(first_line)):
        return ""
    if areas == [""]:
        return _("No one is notified of alarms on machines that have no area.")
    named = [area for area in areas if area]
    return ngettext(
        "No one is notified of alarms in %(area)s.",
        "No one is notified of alarms in %(count)d areas, such as %(area)s.",
        len(named),
    ) % {"area": named[0], "count": len(named)}


def areas() -> list[str]:
    """Those that have machines, with "" for the machines in none."""
    machines = Machine.objects.in_service().order_by("area")
    return list(machines.values_list("area", flat=True).distinct())


def _uncovered(recipients: list[Recipient]) -> list[str]:
    if any(not each.areas for each in recipients):
        return []
    return [area for area in areas() if not any(each.covers(area) for each in recipients)]
