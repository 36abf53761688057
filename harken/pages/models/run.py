"""One training run: how its version compares with the live one, and what an admin does with it."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from detection import shadows
from detection.models import ModelVersion, Prediction
from explain.figures import evaluation
from feedback.versions import promotion
from harken.pages.base import Request, attempt, cleaned, no_button, page, paged
from harken.pages.forms import NoteForm
from harken.pages.models import lineage, overview
from harken.pages.models.shadows import summary
from ml_core.evaluation import wording
from plant.models import Role

IN_A_ROW = 24  # links to episodes


@page(Role.ADMIN)
def run(request: Request, id: int) -> HttpResponse:
    run = get_object_or_404(overview.listed(), id=id)
    with attempt(request) as outcome:
        if request.method == "POST" and run.version:
            messages.success(request, _act(request, run.version) % {"id": run.version.id})
            return redirect("run", id)

    context = {
        "run": run,
        "version": run.version,
        "machines": (run.version or run).machines.all(),
        "typed": request.POST,
        **lineage.of_run(run),
    }
    if run.version:
        context |= {
            "spared": list(promotion.spared(run.version)),
            "objection": promotion.objection(run.version),
            "replacements": promotion.replacements(run.version),
            "shadow": summary(run.version),
        }
        context |= _compared(request, run.version, run.comparison) if run.comparison else {}
    return render(request, "models/run.html", context, status=outcome.status)


@page(Role.ADMIN)
def figures(request: Request, id: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, run=id)
    curves = version.run.comparison["curves"] if version.run.comparison else {}
    return JsonResponse(evaluation.figures(curves, _sides(version)))


def _act(request: Request, version: ModelVersion) -> str:
    match request.POST.get("action", "promote"):
        case "promote":
            reason = cleaned(NoteForm(request.POST))["note"]
            promotion.promote(version, by=request.user, reason=reason)
            return _("Version %(id)d is live.")
        case "roll_back":
            name = request.POST.get("machine")
            one = [get_object_or_404(version.machines, name=name)] if name else []
            promotion.roll_back(version, by=request.user, machines=one)
            return _("Version %(id)d is rolled back. What it replaced is live again.")
        case "shadow":
            shadows.start(version, by=request.user)
            return _("Version %(id)d now judges live data too, and raises nothing.")
        case "stop_shadow":
            shadows.stop(version, by=request.user)
            return _("The shadow trial of version %(id)d has ended.")
    raise no_button()


def _compared(request: Request, version: ModelVersion, compared: dict[str, Any]) -> dict[str, Any]:
    measures, recent, sides = compared["measures"], compared["recent"], _sides(version)
    groups = {
        _("Held out from training: the fair test"): [m for m in measures if "fault" not in m],
        _("Learned from, then replayed"): compared["replayed"],
        _("Recent running with no known fault, replayed"): recent["measures"],
    }
    finding = compared["finding"]
    newly = Prediction.objects.filter(id__in=recent["newly_flagged"])
    rows = {title: wording.rows(own, finding) for title, own in groups.items() if own}
    cells = [cell for own in rows.values() for row in own for cell in (*row.cells, row.change)]
    return {
        "compared": compared,
        "finding": wording.heading(finding),
        "sides": sides,
        "groups": rows.items(),
        "has_intervals": any(cell.interval for cell in cells),
        "by_fault": wording.rows((m for m in measures if "fault" in m), finding),
        "plots": evaluation.titles(compared["curves"], sides),
        "many_classes": evaluation.has_many_classes(compared["curves"]),
        "page": paged(request, _grouped(compared["changed"]), 15),
        "newly_flagged": newly.select_related("machine"),
    }


def _grouped(cases: list[dict[str, Any]]) -> list[list[dict[str, Any]]]:
    """Episodes that changed in the same way share a row."""
    alike = defaultdict(list)
    for case in cases:
        alike[str(case | {"label": None})].append(case)
    return [own[i : i + IN_A_ROW] for own in alike.values() for i in range(0, len(own), IN_A_ROW)]


def _sides(version: ModelVersion) -> dict[str, str]:
    if version.first_live_at:
        return {"live": _("Live before"), "candidate": _("This version")}
    return {"live": _("Live"), "candidate": _("Candidate")}
