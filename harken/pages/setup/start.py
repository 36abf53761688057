"""The way from an empty installation to a first live machine, and how far along it this one is."""

from django.db.models import Exists, F, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from detection import status
from detection.models import Deployment
from detection.models.notifications import Recipient
from feedback.baselines import learning
from harken.pages.base import Request, page
from harken.pages.overview import tiles_of
from plant.models import Capture, Channel, DeviceKey, Machine, Role, User

SHOWN = 5  # machines, on their way to going live


@page(Role.ADMIN)
def start(request: Request) -> HttpResponse:
    plant = Machine.objects.in_service()
    has_data = _has(Capture.objects.all()) | _has(Channel.objects.all())
    everyone = User.objects.filter(is_active=True)
    counts = {
        "machines": plant.count(),
        "with_data": plant.filter(has_data).count(),
        "watched": plant.filter(_has(Deployment.objects.all())).count(),
        "people": everyone.count(),
        "recipients": Recipient.objects.filter(paused=False).count(),
    }
    done = {
        "machine": counts["machines"] > 0,
        "data": counts["with_data"] > 0,
        "live": counts["watched"] > 0,
        "people": counts["people"] > 1,
        "notified": counts["recipients"] > 0,
    }
    keys = DeviceKey.objects.filter(revoked_at=None)
    context = {
        **counts,
        "done": done,
        "steps_done": sum(done.values()),
        "next": next((step for step in done if not done[step]), None),
        "waiting": plant.exclude(has_data).order_by("-id").first(),
        "need": learning.NEED_DECLARED,
        "key": keys.order_by(F("used_at").desc(nulls_first=True), "-id").first(),
        "coming": _coming(plant.filter(has_data)),
        "can_approve": everyone.exclude(role=Role.OPERATOR).count() > 1,
    }
    return render(request, "setup/start.html", context)


def _coming(plant: QuerySet[Machine]) -> list[tuple[status.Status, learning.Progress | None]]:
    """The newest of those that have data, the learning ones first."""
    ordered = plant.alias(watched=_has(Deployment.objects.all())).order_by("watched", "-id")
    return tiles_of(status.of(ordered[:SHOWN]))


def _has(rows: QuerySet[Capture] | QuerySet[Channel] | QuerySet[Deployment]) -> Exists:
    return Exists(rows.filter(machine=OuterRef("id")))
