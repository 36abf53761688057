"""Importing a table of readings: upload, preview, accept, undo."""

from collections.abc import Mapping
from typing import Any
from zoneinfo import available_timezones

import numpy as np
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from feedback.baselines import learning
from feedback.imports import table_imports
from feedback.labelling import healthy
from harken.pages import timelines
from harken.pages.base import Request, attempt, cleaned, no_button, page, paged
from harken.pages.forms import ContentForm, NewTableForm, TimesForm
from harken.pages.uploads import uploaded
from ml_core import spans
from ml_core.examples import NORMAL, canonical
from ml_core.results import Kind
from ml_core.sound.reading import MAX_BYTES
from plant import faults, files, imports, machines
from plant.models import Channel, Import, Machine, Role
from plant.stored import Stored

FIRST_VALUES = 3
ZONES = sorted(available_timezones() - {"localtime"})


@page(Role.ADMIN)
def tables(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            form = cleaned(NewTableForm(request.POST))
            machine = machines.find(form["machine"]) or machines.described(form["machine"])
            machines.require_in_service(machine)
            name, path = uploaded(request)[0]
            draft = Import(
                name=name[-255:],
                sha256=files.digest(path),
                machine_name=machine.name,
                timezone=form["timezone"],
                date_order=form["date_order"],
            )
            return redirect("table", imports.begin(draft, path, by=request.user).id)
    context = {
        "typed": request.POST or request.GET,
        "zone": request.POST.get("timezone", settings.TIME_ZONE),
        "zones": ZONES,
        "machines": Machine.objects.in_service(),
        "max_bytes": MAX_BYTES,
        "page": paged(request, Import.objects.defer("quality", "units", "notes"), 10),
    }
    return render(request, "tables.html", context, status=outcome.status)


@page(Role.ADMIN)
def table(request: Request, id: int) -> HttpResponse:
    table = get_object_or_404(Import, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            return _act(request, table)

    table.refresh_from_db()
    machine = table.machine or machines.find(table.machine_name)
    known = list(machine.channels.all()) if machine else []
    context = {
        "table": table,
        "typed": request.POST,
        "zone": table.timezone,
        "zones": ZONES,
        "left_out": [int(n) for n in request.POST.getlist("leave-out") if n.isdecimal()],
        "known": known,
        # A machine with no baseline would wait for ever on history, so then someone must choose.
        "usual": "history" if machine and machine.deployments.filter(kind=Kind.SENSORS) else "",
        "columns": _columns(request, table, known) if table.status == Import.Status.READY else [],
        "fault_types": faults.in_use(),
    }
    return render(request, "table.html", context, status=outcome.status)


def _act(request: Request, table: Import) -> HttpResponse:
    match request.POST.get("action"):
        case "read":
            imports.read_again(table, by=request.user, **cleaned(TimesForm(request.POST)))
            return redirect("table", table.id)
        case "discard":
            imports.discard(table)
            return redirect("tables")
        case "undo":
            table_imports.undo(table, by=request.user)
            messages.success(request, _("Undone. Its readings and labels are gone."))
            return redirect("table", table.id)
        case "accept":
            machine = table_imports.accept(table, _choices(request, table), by=request.user)
            said = [str(table_imports.Report(added=[table]))]
            messages.success(request, " ".join(said + learning.outlook([machine], Kind.SENSORS)))
            return redirect("machine", machine.id)
    raise no_button()


def _choices(request: Request, table: Import) -> table_imports.Choices:
    typed, classes = request.POST, cleaned(ContentForm(request.POST))["classes"]
    mapping, context = {}, []
    for number, (name, _unit) in enumerate(table.units):
        if target := " ".join(typed.get(f"channel-{number}", "").split()):
            mapping[name] = target, typed.get(f"unit-{number}", "").strip()
            context += [target] * (f"context-{number}" in typed)
    said = [timelines.span_within(typed, table.span)]
    if classes == (NORMAL,):
        suspects = enumerate(healthy.suspects(table))
        doubted = [span for number, span in suspects if str(number) in typed.getlist("leave-out")]
        said = list(spans.without(said[0], doubted))
    return table_imports.Choices(classes, said, mapping, context)


def _columns(request: Request, table: Import, known: list[Channel]) -> list[Mapping[str, Any]]:
    """Each column with its first values, and the channel that it would go to."""
    typed, by_key = request.POST, {channel.key: channel for channel in known}
    first = next(Stored.of(table).tables((table.start_s, table.end_s)))
    values = first.columns([name for name, _unit in table.units]).T
    reports = {canonical(c["name"]): c for c in (table.quality or {}).get("channels", [])}
    columns: list[Mapping[str, Any]] = []
    for number, (name, unit) in enumerate(table.units):
        channel = by_key.get(canonical(name), Channel(name=name))
        columns.append(
            {
                "name": name,
                "channel": typed.get(f"channel-{number}", channel.name),
                "unit": typed.get(f"unit-{number}", unit or channel.unit),
                "context": f"context-{number}" in typed if typed else channel.context,
                "new": bool(known) and channel.id is None,
                "first": values[number][~np.isnan(values[number])][:FIRST_VALUES].tolist(),
                "quality": reports.get(canonical(name)),
            }
        )
    return columns
