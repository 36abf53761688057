"""Labelling from an alarm or maintenance log: upload, choose, preview, accept, undo."""

from collections import Counter
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse, JsonResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from explain.figures import logs as figures
from feedback.imports import log_choices, log_imports, log_previews
from feedback.imports.log_choices import Choices, file_of
from feedback.imports.log_previews import Preview
from feedback.models import Log
from harken.pages import timelines
from harken.pages.base import Request, attempt, cleaned, no_button, page, paged
from harken.pages.forms import LogRulesForm, TimesForm
from harken.pages.imports import ZONES
from harken.pages.uploads import uploaded
from ml_core.errors import Refusal
from ml_core.tables import log_columns
from ml_core.tables.logs import MAX_BYTES, MAX_EVENTS, Events
from plant import faults, files, machines
from plant.models import Machine, Role

MOST_PLOTS, MOST_STRIPS = 20, 10


@page(Role.ADMIN)
def logs(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            name, path = uploaded(request)[0]
            times = cleaned(TimesForm(request.POST))
            draft = Log(name=name[-255:], sha256=files.digest(path), **times)
            return redirect("log", log_imports.begin(draft, path, by=request.user).id)
    context = {
        "typed": request.POST,
        "zone": request.POST.get("timezone", settings.TIME_ZONE),
        "zones": ZONES,
        "max_bytes": MAX_BYTES,
        "max_events": MAX_EVENTS,
        "page": paged(request, Log.objects.defer("choices"), 10),
    }
    return render(request, "logs.html", context, status=outcome.status)


@page(Role.ADMIN)
def log(request: Request, id: int) -> HttpResponse:
    log = get_object_or_404(Log, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            return _act(request, log)

    choices = Choices.of(log)
    context: dict[str, Any] = {"log": log, "choices": choices, "zone": log.timezone, "zones": ZONES}
    try:  # each step shows as much as the one before it allows
        context["roles"] = _roles(log)
        events = file_of(log).events()
        context |= _form(events, choices)
        if choices.machines or choices.faults:
            context["preview"] = preview = log_previews.preview(log.name, events, choices)
            if preview.has_data:
                log_imports.check(log, preview)
    except Refusal as refusal:
        context["problem"] = str(refusal)
    return render(request, "log.html", context, status=outcome.status)


@page(Role.ADMIN)
def timeline(request: Request, id: int) -> HttpResponse:
    log = get_object_or_404(Log, id=id)
    drawn, clock = {}, timelines.plant_clock()
    for number, part in enumerate(
        _preview(log).parts[:MOST_PLOTS] if Choices.of(log).faults else []
    ):
        titles = {tally.name: tally.title for tally in part.tallies[:MOST_STRIPS]}
        data = [*part.found.stored, *((at_s, at_s) for at_s in part.found.heard_s)]
        drawn[f"machine-{number}"] = figures.timeline(
            part.events, part.found.stretches, titles, data, part.whole, clock
        )
    return JsonResponse(drawn)


def _act(request: Request, log: Log) -> HttpResponse:
    typed, by = request.POST, request.user
    match typed.get("action"):
        case "read":
            columns = {role: typed[role] for role in log_columns.ROLES if role in typed}
            log_imports.choose(log, _with_columns(log, columns), by=by, **cleaned(TimesForm(typed)))
        case "preview":
            log_imports.choose(log, _typed(typed, log), by=by)
        case "accept" if not log.stands and (choices := _typed(typed, log)) != Choices.of(log):
            log_imports.choose(log, choices, by=by)
            messages.info(request, _("You changed something, so look at this preview first."))
        case "accept":
            report = log_imports.accept(log, _preview(log), by=by)
            messages.success(request, " ".join([str(report), *report.outlook]))
        case "undo":
            log_imports.undo(log, by=by)
            messages.success(request, _("Undone. Its labels are withdrawn."))
        case "discard":
            log_imports.discard(log)
            return redirect("logs")
        case _:
            raise no_button()
    return redirect("log", log.id)


def _preview(log: Log) -> Preview:
    return log_previews.preview(log.name, file_of(log).events(), Choices.of(log))


def _with_columns(log: Log, columns: dict[str, str]) -> Choices:
    """What was said of the machines or codes of one column means nothing for another."""
    choices = replace(Choices.of(log), columns=columns)
    if choices.machines or choices.faults:
        earlier = file_of(log).roles().chosen
        if any(columns.get(role) != earlier[role] for role in ("machine", "code")):
            return replace(choices, machines={}, faults={})
    return choices


def _typed(typed: QueryDict, log: Log) -> Choices:
    """Fields are named by the log's own machines and codes, so no other reading can shift them."""

    def under(prefix: str) -> dict[str, str]:
        own = (name for name in typed if name.startswith(prefix))
        return {name.removeprefix(prefix): " ".join(typed.get(name, "").split()) for name in own}

    ticked = set(typed.getlist("matters"))
    return replace(
        Choices.of(log),
        machines=under("machine:"),
        faults={code: name for code, name in under("fault:").items() if code in ticked},
        **cleaned(LogRulesForm(typed)),
    )


def _roles(log: Log) -> list[dict[str, Any]]:
    roles = file_of(log).roles()
    labels = [_("Start"), _("End"), _("Machine"), _("Code"), _("Description")]
    return [
        {"name": role, "label": label, "chosen": roles.chosen[role], "offered": roles.offered(role)}
        for role, label in zip(log_columns.ROLES, labels, strict=True)
    ]


def _form(events: Events, choices: Choices) -> dict[str, Any]:
    codes = log_choices.codes(events)
    chosen = choices.faults or ({codes[0].code: codes[0].suggested} if len(codes) == 1 else {})
    codes.sort(key=lambda code: code.code not in chosen)
    return {
        "events": len(events.codes),
        "span": (min(events.starts_s), max(events.starts_s)),
        "logged": [
            (name, count, choices.machines.get(name, machines.find(name) or name))
            for name, count in sorted(Counter(events.machines).items())
        ],
        "codes": [(c, c.code in chosen, chosen.get(c.code, c.suggested)) for c in codes],
        "machines": Machine.objects.all(),
        "fault_types": faults.in_use(),
        "most_plots": MOST_PLOTS,
        "most_strips": MOST_STRIPS,
    }
