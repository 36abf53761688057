"""The list of machines, and the page that adds or changes one."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection import areas, register, status
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.setup.forms import MachineForm, MoveForm
from ml_core.examples import canonical
from plant import machines
from plant.models import Machine, Role


@page(Role.ADMIN)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            form = cleaned(MoveForm(request.POST))
            areas.move(form["machines"], form["area"], by=request.user)
            count = len(form["machines"])
            said = ngettext("Moved %d machine.", "Moved %d machines.", count)
            messages.success(request, said % count)
            return redirect(request.get_full_path())

    plant = list(Machine.objects.all())
    shown = paged(request, [machine for machine in plant if _is_sought(machine, request)])
    context = {
        "page": shown,
        "statuses": status.of(shown),
        "any": bool(plant),
        "retired": sum(machine.retired_at is not None for machine in plant),
        "areas": machines.Spellings("area").listed(),
        "typed": request.POST,
        "ticked": request.POST.getlist("machines"),
    }
    return render(request, "setup/machines.html", context, status=outcome.status)


@page(Role.ADMIN)
def add(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            machine = register.add(**cleaned(MachineForm(request.POST)), by=request.user)
            messages.success(request, _("Added %(name)s.") % {"name": machine})
            if request.POST.get("action") == "another":
                return redirect("setup-add-machine")
            return redirect("setup" if "start" in request.GET else "setup-machines")
    return _form(request, None, outcome.status)


@page(Role.ADMIN)
def edit(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            match request.POST.get("action"):
                case "retire":
                    register.retire(machine, by=request.user)
                    said = _("%(name)s is retired. Its history is kept.")
                case "bring back":
                    register.bring_back(machine, by=request.user)
                    said = _("%(name)s is back in service.")
                case _other:
                    register.change(machine, **cleaned(MachineForm(request.POST)), by=request.user)
                    said = _("Saved %(name)s.")
            messages.success(request, said % {"name": machine})
            return redirect("setup-machines")
    return _form(request, machine, outcome.status)


def _form(request: Request, machine: Machine | None, status: int) -> HttpResponse:
    stored = vars(machine) | {"criticality": f"{machine.criticality:.15g}"} if machine else {}
    context = {
        "machine": machine,
        "typed": request.POST if "name" in request.POST else stored,
        "types": machines.Spellings("type").listed(),
        "areas": machines.Spellings("area").listed(),
    }
    return render(request, "setup/machine.html", context, status=status)


def _is_sought(machine: Machine, request: Request) -> bool:
    """Not asked of the database, as SQLite knows the capitals of English alone."""
    asked, text = request.GET, canonical(f"{machine.name} {machine.type} {machine.area}")
    return (
        (machine.retired_at is not None) == ("retired" in asked)
        and canonical(asked.get("area", machine.area)) == canonical(machine.area)
        and all(word in text for word in canonical(asked.get("q", "")).split())
    )
