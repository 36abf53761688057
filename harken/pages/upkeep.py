"""A machine's maintenance windows and repairs."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import alarms, maintenance
from harken.pages.alarm_forms import MaintenanceForm, RepairForm, WindowForm
from harken.pages.base import Request, attempt, cleaned, no_button, page
from plant import repairs
from plant.models import Machine

SHOWN = 20


@page()
def upkeep(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            messages.success(request, _act(request, machine))
            return redirect("upkeep", id)
    context = {
        "machine": machine,
        "windows": machine.maintenance.select_related("by").reverse()[:SHOWN],
        "repairs": machine.repairs.select_related("by")[:SHOWN],
        "usual_end": timezone.now() + alarms.USUAL_SHELF,
        "typed": request.POST,
    }
    return render(request, "upkeep.html", context, status=outcome.status)


def _act(request: Request, machine: Machine) -> str:
    typed, by = request.POST, request.user
    match typed.get("action"):
        case "plan":
            maintenance.plan(machine, by=by, **cleaned(MaintenanceForm(typed)))
            return _("The window is set. What is still abnormal at its end will alarm.")
        case "end":
            maintenance.end(by=by, **cleaned(WindowForm(typed)))
            return _("The window is over.")
        case "repair":
            repairs.log(machine, by=by, **cleaned(RepairForm(typed)))
            return _("The repair is logged.")
    raise no_button()
