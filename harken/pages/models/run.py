"""One training run, with its version."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from feedback import promotion
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import NoteForm
from harken.pages.models import lineage, overview
from plant.models import Role


@page(Role.ADMIN)
def run(request: Request, id: int) -> HttpResponse:
    run = get_object_or_404(overview.listed(), id=id)
    with attempt(request) as outcome:
        if request.method == "POST" and run.version:
            reason = cleaned(NoteForm(request.POST))["note"]
            promotion.promote(run.version, by=request.user, reason=reason)
            messages.success(request, _("Version %(id)d is live.") % {"id": run.version.id})
            return redirect("run", id)

    context = {
        "run": run,
        "version": run.version,
        "machines": (run.version or run).machines.all(),
        "spared": list(promotion.spared(run.version)) if run.version else [],
        **lineage.of_run(run),
        "objection": run.version and promotion.objection(run.version),
        "differences": _grouped(run.comparison["changed"]) if run.comparison else [],
        "typed": request.POST,
    }
    return render(request, "models/run.html", context, status=outcome.status)


def _grouped(cases: list[dict[str, Any]]) -> list[tuple[dict[str, Any], int]]:
    """One row for imported episodes that changed in the same way, with how many there are."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for case in cases:
        key = str(case if case["lost"] else {**case, "capture_id": None})
        alike.setdefault(key, []).append(case)
    return [(group[0], len(group)) for group in alike.values()]
