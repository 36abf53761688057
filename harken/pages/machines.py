"""The plant page, and one machine's page."""

from collections import Counter
from datetime import timedelta
from itertools import groupby
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import folds, status
from detection.models import Alarm, Deployment
from explain.figures.parts import ALERT, GREY, GRID, TICKS, Clock
from feedback.baselines import learning
from feedback.labelling import healthy
from feedback.models import Label, Rebaseline
from harken.pages import sensors
from harken.pages.base import Request, page, paged
from harken.pages.queue import with_summaries
from ml_core import captures
from ml_core.photos import weights
from ml_core.results import FLAGGED, Kind
from plant.models import Capture, Machine

TREND_LENGTH = 1000
MOST_TILES, MOST_PRESSING = 60, 18  # a larger plant shows tiles for one area at a time
LATEST = 3  # of each list on a machine's page
LATELY = timedelta(days=30)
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
        context["pressing"] = _tiles(statuses[: min(pressing, MOST_PRESSING)])
        context["more_pressing"] = max(pressing - MOST_PRESSING, 0)
        context["briefs"] = [
            (name, Counter(each.state for each in members).items(), list(map(_brief, members)))
            for name, members in _by_area(statuses)
        ]
    else:
        context["page"] = paged(request, statuses, MOST_TILES)
        tiles = {tile[0].machine.id: tile for tile in _tiles(list(context["page"]))}
        context["areas"] = [
            (name, [tiles[each.machine.id] for each in members])
            for name, members in _by_area(list(context["page"]))
        ]
    return render(request, "plant.html", context)


@page()
def machine(request: Request, id: int) -> HttpResponse:
    sent = {kind.value: Exists(_captures_of(kind)) for kind in captures.KINDS}
    machine = get_object_or_404(Machine.objects.annotate(**sent), id=id)
    live = {each.kind: each for each in machine.deployments.select_related("version__run")}
    sensed = live.get(Kind.SENSORS)
    readings = sensors.overview(request, machine, sensed.version if sensed else None)
    captured = [kind for kind in captures.KINDS if getattr(machine, kind)]
    kinds = captured + [Kind.SENSORS] * bool(readings)
    stored = {kind: healthy.stored_span(machine, kind) for kind in captured if kind in live}
    trends = [(kind, bool(span)) for kind, span in stored.items()]
    stored[Kind.SENSORS] = readings["whole"] if readings else None
    first_runs = machine.runs.filter(first_baseline=True)
    troubles = machine.alarms.filter(data_problem=True, raised_at__gt=timezone.now() - LATELY)
    context = {
        "machine": machine,
        "status": status.of([machine])[0],
        "learning": [
            (learning.progress([machine], kind)[machine.id], first_runs.filter(kind=kind).first())
            for kind in kinds
            if kind not in live
        ],
        "deployments": [(d, healthy.standing(d, stored.get(Kind(k)))) for k, d in live.items()],
        "advice": weights.advice() if Kind.PHOTO in kinds and not weights.at_hand() else "",
        "knows_defects": Kind.PHOTO in live and _knows_faults(live[Kind.PHOTO]),
        "captured": captured,
        "trends": trends,
        "sensors": readings,
        "alarms": with_summaries(machine.alarms.all())[:5],
        "page": paged(request, machine.captures.all(), 10) if captured else None,
        "labels": machine.labels.accepted().tally(),
        "proposals": machine.rebaselines.filter(state=Rebaseline.State.OPEN).select_related("run"),
        "misses": machine.misses.filter(withdrawn_at=None)[:LATEST],
        "repairs": machine.repairs.all()[:LATEST],
        "windows": machine.maintenance.unfinished()[:LATEST],
        "troubles": troubles.count(),
    }
    return render(request, "machine.html", context)


@page()
def trend(request: Request, id: int) -> HttpResponse:
    predictions = get_object_or_404(Machine, id=id).predictions.filter(
        kind=request.GET.get("kind", Kind.SOUND), history=False
    )
    latest = folds.Unfolded(predictions)[:TREND_LENGTH]
    rows = [(p.end, p.score, p.threshold, p.verdict) for p in reversed(latest)]
    times = Clock(timezone.get_current_timezone())(end.timestamp() for end, *_rest in rows)
    scores, thresholds = [row[1] for row in rows], [row[2] for row in rows]
    above = [score if verdict in FLAGGED else None for _end, score, _t, verdict in rows]
    score = {"y": scores, "name": _("score"), "mode": "lines+markers", "marker": {"size": 4}}
    traces = [
        {**score, "line": {"color": GREY, "width": 1.5}},
        {
            "y": thresholds,
            "name": _("threshold"),
            "mode": "lines",
            "line": {"color": GREY, "width": 1, "dash": "dash", "shape": "hv"},
        },
        {
            "y": above,
            "name": _("flagged"),
            "mode": "markers",
            "marker": {"color": ALERT, "size": 9, "symbol": "triangle-up"},
        },
    ]
    layout = {
        "margin": {"l": 44, "r": 8, "t": 8, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "xaxis": {"type": "date", "showgrid": False, "tickangle": 0, "tickformatstops": TICKS},
        "yaxis": {
            "gridcolor": GRID,
            "rangemode": "tozero",
            "zeroline": False,
            "hoverformat": ".2f",
        },
        "uirevision": id,
    }
    return JsonResponse({"trend": {"data": [{"x": times, **t} for t in traces], "layout": layout}})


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


def _tiles(statuses: list[status.Status]) -> list[tuple[status.Status, learning.Progress | None]]:
    so_far: dict[int, learning.Progress] = {}
    if ids := [each.machine.id for each in statuses if not each.versions]:
        unwatched = Machine.objects.filter(id__in=ids)
        for kind in captures.KINDS:
            so_far |= learning.progress(unwatched.filter(Exists(_captures_of(kind))), kind)
        sensed = unwatched.filter(channels__isnull=False).distinct()
        so_far |= learning.progress(sensed, Kind.SENSORS)
    return [(each, so_far.get(each.machine.id)) for each in statuses]


def _knows_faults(live: Deployment) -> bool:
    learned = live.machine.labels.filter(learned_by__version=live.version_id)
    return learned.filter(statement__in=Label.FAULTY).exists()


def _captures_of(kind: Kind) -> QuerySet[Capture]:
    return Capture.objects.filter(machine=OuterRef("id"), kind=kind)
