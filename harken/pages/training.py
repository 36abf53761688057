"""The models page, and one training run with its version."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from feedback import promotion, runs
from feedback.models import Label, TrainingRun
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import KindForm, NoteForm
from ml_core.examples import NORMAL
from plant.models import KINDS, Role


@page(Role.ADMIN)
def models(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            return redirect(
                "run", runs.start(**cleaned(KindForm(request.POST)), by=request.user).id
            )

    teaching = Label.objects.teaching().exclude(statement=NORMAL, source=Label.Source.SPOT_CHECK)
    unused = teaching.exclude(learned_by__version__deployments__isnull=False).exclude(
        held_out_by__version__deployments__isnull=False
    )
    context = {
        "page": paged(request, _runs(), 20),
        "kinds": [(kind, name) for kind, name in KINDS if teaching.filter(kind=kind).exists()],
        "unused_count": unused.count(),
        "busy": TrainingRun.objects.filter(status__in=TrainingRun.UNFINISHED).first(),
    }
    return render(request, "models.html", context, status=outcome.status)


@page(Role.ADMIN)
def run(request: Request, id: int) -> HttpResponse:
    run = get_object_or_404(_runs(), id=id)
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
        "learned": run.learned.tally(),
        "held_out_count": run.held_out.count(),
        "objection": run.version and promotion.objection(run.version),
        "differences": _grouped(run.comparison["changed"]) if run.comparison else [],
        "typed": request.POST,
    }
    return render(request, "run.html", context, status=outcome.status)


def _grouped(cases: list[dict[str, Any]]) -> list[tuple[dict[str, Any], int]]:
    """One row for imported episodes that changed in the same way, with how many there are."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for case in cases:
        key = str(case if case["lost"] else {**case, "capture_id": None})
        alike.setdefault(key, []).append(case)
    return [(group[0], len(group)) for group in alike.values()]


def _runs() -> QuerySet[TrainingRun]:
    return (
        TrainingRun.objects.select_related("version", "started_by", "rebaseline")
        .annotate(live_on=Count("version__deployments"))
        .prefetch_related("machines", "version__machines")
        .order_by("-id")
    )
