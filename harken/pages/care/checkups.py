"""How the live versions are doing: every machine in brief, and one in full."""

from typing import Any

from django.db.models import Count, F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from detection.models import Deployment
from feedback.checkups import rounds
from feedback.models import Advice, Checkup, Review
from harken.pages.base import Request, page, paged
from plant.models import Machine, Role

# By advice: the page where it is done, and the address's ending.
PLACES: dict[str, tuple[str, str]] = {
    Advice.CHECK_MACHINE: ("machine", ""),
    Advice.CHECK_SENSOR: ("machine", ""),
    Advice.REBASELINE: ("baseline", "?kind={kind}"),
    Advice.APPROVE: ("approvals", ""),
    Advice.SECOND_LOOK: ("second-look", "?machine={machine}"),
    Advice.RETRAIN: ("models", ""),
    Advice.WEIGH_COSTS: ("costs", ""),
    Advice.COMPARE_FAULTS: ("fault-types", ""),
}
MOST_PLACES = 20  # channels, in one chart


@page(Role.SUPERVISOR)
def overview(request: Request) -> HttpResponse:
    rounds.ask_for()
    watched = Deployment.objects.filter(machine__retired_at=None)
    ordered = watched.order_by(F("checkup__urgency").desc(nulls_last=True), "machine__name", "kind")
    shown = paged(request, ordered.select_related("machine", "checkup").defer("checkup__findings"))
    current = Checkup.objects.filter(deployment__in=watched, version=F("deployment__version"))
    counts = dict(current.order_by().values_list("advice").annotate(Count("id")))
    context = {
        "page": shown,
        "rows": [(live, _current(live)) for live in shown],
        "counts": [(advice.label, counts[advice]) for advice in Advice if advice in counts],
        "unchecked": shown.paginator.count - sum(counts.values()),
    }
    return render(request, "care/watch.html", context)


@page(Role.SUPERVISOR)
def of_machine(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    rounds.ask_for()
    kinds = [
        (live, checkup := _current(live), checkup and _findings(request, live, checkup))
        for live in machine.deployments.select_related("checkup").order_by("kind")
    ]
    return render(request, "care/checkup.html", {"machine": machine, "kinds": kinds})


def _current(live: Deployment) -> Checkup | None:
    """That of an earlier version says nothing of this one."""
    checkup = getattr(live, "checkup", None)
    return checkup if checkup and checkup.version_id == live.version_id else None


def _findings(request: Request, live: Deployment, checkup: Checkup) -> dict[str, Any]:
    found = checkup.findings
    for each in found.values():
        each["title"], each["link"] = Advice(each["advice"]).label, _link(request, live, each)
    if overrides := found.get("overrides"):
        overrides["causes"] = {Review.Cause(c).label: n for c, n in overrides["causes"].items()}
    if blame := found.get("blame"):
        for summary in filter(None, [blame["all"], blame["false"], *blame["faults"].values()]):
            summary["places"] = summary["places"][:MOST_PLACES]
            summary["largest"] = max(place["share"] for place in summary["places"]) or 1
    return found


def _link(request: Request, live: Deployment, finding: dict[str, Any]) -> str:
    name, ending = PLACES.get(finding["advice"], ("", ""))
    if not name or (name == "models" and not request.user.is_admin):
        return ""
    address = reverse(name, args=[live.machine_id] if name in ("machine", "baseline") else [])
    return address + ending.format(kind=live.kind, machine=live.machine_id)
