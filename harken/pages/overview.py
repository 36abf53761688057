"""The plant page: every machine by area, with what needs attention first."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from detection import status
from detection.models import Alarm
from feedback.baselines import learning
from harken.pages.base import Request, page, paged
from harken.pages.machines import sends
from harken.pages.queue import with_summaries
from ml_core.results import Kind
from plant.models import Machine

MOST_TILES, MOST_PRESSING = 60, 18  # a larger plant shows tiles for one area at a time
STATES = list(status.State)
PRESSING = (status.State.ALARM, status.State.NO_DATA)


@page()
def plant(request: Request) -> HttpResponse:
    area, machines = request.GET.get("area"), Machine.objects.in_service()
    statuses = status.of(each for each in machines if area in (None, _place(each)))
    urgency = {each.machine.id: _urgency(each) for each in statuses}
    statuses.sort(key=lambda each: urgency[each.machine.id])
    counts = Counter(STATES[rank] for rank, *_rest in urgency.values())
    context: dict[str, Any] = {
        "area": area,
        "counts": [(state, counts[state]) for state in STATES if counts[state]],
        "in_maintenance": sum(bool(each.maintenance) for each in statuses),
    }
    if area is None:
        context["alarms"] = with_summaries(Alarm.objects.unseen().by_urgency())[:5]
    if area is None and len(statuses) > MOST_TILES:
        pressing = sum(counts[state] for state in PRESSING)
        context["pressing"] = tiles_of(statuses[: min(pressing, MOST_PRESSING)])
        context["more_pressing"] = max(pressing - MOST_PRESSING, 0)
        context["briefs"] = [
            (name, Counter(each.state for each in members).items(), list(map(_brief, members)))
            for name, members in _by_area(statuses)
        ]
    else:
        context["page"] = paged(request, statuses, MOST_TILES)
        tiles = {tile[0].machine.id: tile for tile in tiles_of(list(context["page"]))}
        context["areas"] = [
            (name, [tiles[each.machine.id] for each in members])
            for name, members in _by_area(list(context["page"]))
        ]
    return render(request, "plant.html", context)


def tiles_of(
    statuses: Sequence[status.Status],
) -> list[tuple[status.Status, learning.Progress | None]]:
    """Each that is not yet watched has its progress, in the kind of which it has most."""
    so_far: dict[int, list[learning.Progress]] = defaultdict(list)
    unwatched = Machine.objects.filter(id__in=[s.machine.id for s in statuses if not s.versions])
    for kind in Kind:
        if sending := list(unwatched.filter(sends(kind))):
            for id, progress in learning.progress(sending, kind).items():
                so_far[id].append(progress)
    return [
        (each, max(so_far[each.machine.id], key=lambda p: p.have / p.need, default=None))
        for each in statuses
    ]


def _place(machine: Machine) -> str:
    return machine.area or machine.type


def _urgency(of: status.Status) -> tuple[int, bool, float]:
    alarm = of.alarm or of.data_problem
    return (
        STATES.index(of.state),
        bool(alarm and alarm.seen_at),
        -alarm.expected_cost if alarm else 0,
    )


def _by_area(statuses: list[status.Status]) -> list[tuple[str, list[status.Status]]]:
    """Areas that need attention come first. The others keep their places, whatever is off."""
    ordered = sorted(statuses, key=lambda each: (not _place(each.machine), _place(each.machine)))
    areas = [
        (area, list(members)) for area, members in groupby(ordered, lambda s: _place(s.machine))
    ]
    return sorted(areas, key=lambda area: min(STATES.index(area[1][0].state), len(PRESSING)))


def _brief(of: status.Status) -> tuple[str, str, str, str, bool]:
    """Plain text, which a template writes several times faster."""
    state, url = of.state, reverse("machine", args=[of.machine.id])
    return url, of.machine.name, state.value, str(state.label), bool(of.maintenance)
