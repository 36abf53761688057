"""Where a version on trial and the live one disagree."""

from typing import Any

from django.db.models import Count, Max, Min, Q, Sum
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from detection import shadows
from detection.models import Disagreement, ModelVersion
from harken.pages.base import Request, page, paged
from plant.models import Role


@page(Role.ADMIN)
def disagreements(request: Request, id: int) -> HttpResponse:
    version = get_object_or_404(ModelVersion, run=id)
    listed = Disagreement.objects.filter(shadow__version=version)
    if (way := request.GET.get("way")) in Disagreement.Way:
        listed = listed.filter(way=way)
    rows = listed.select_related("shadow__machine", "first__alarm")
    context = {"version": version, "run": version.run, "way": way, "page": paged(request, rows)}
    return render(request, "models/shadow.html", context | {"shadow": summary(version)})


def summary(version: ModelVersion) -> dict[str, Any]:
    totals = version.shadows.aggregate(
        windows=Sum("windows"),
        running=Count("id", filter=Q(ended_at=None)),
        since=Min("started_at"),
        until=Max("judged_to"),
    )
    found = Disagreement.objects.filter(shadow__version=version).order_by()
    ways = dict(found.values_list("way").annotate(Sum("windows")))
    retried = version.shadows.filter(ended_at=None).values("machine")
    failed = version.shadows.exclude(error="").exclude(machine__in=retried)
    return {
        **totals,
        **dict.fromkeys(Disagreement.Way.values, 0) | ways,
        "agreed": (totals["windows"] or 0) - sum(ways.values()),
        "failures": failed.select_related("machine")[:5],
        "possible": shadows.could_run_on(version).exists(),
    }
