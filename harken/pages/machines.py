"""The plant page, and one machine's page."""

from itertools import groupby

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import status
from detection.models import Alarm
from explain.figures.parts import ALERT, GREY, GRID, TICKS, Clock
from feedback import learning
from harken.pages import sensors
from harken.pages.alarms import with_summaries
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import PlaceForm
from ml_core import captures
from ml_core.photos import weights
from ml_core.results import FLAGGED, Kind
from plant import machines
from plant.models import Capture, Machine, Role

TREND_LENGTH = 1000


@page()
def plant(request: Request) -> HttpResponse:
    statuses = status.of(Machine.objects.in_service())
    unwatched = Machine.objects.filter(id__in=[s.machine.id for s in statuses if not s.versions])
    so_far: dict[int, learning.Progress] = {}
    for kind in captures.KINDS:
        so_far |= learning.progress(_sending(unwatched, kind), kind)
    so_far |= learning.progress(unwatched.filter(channels__isnull=False).distinct(), Kind.SENSORS)

    def place(of: status.Status) -> str:
        return of.machine.area or of.machine.type

    statuses.sort(key=lambda s: (not place(s), place(s)))
    areas = [
        (area, [(s, so_far.get(s.machine.id)) for s in members])
        for area, members in groupby(statuses, place)
    ]
    states = [s.state for s in statuses]
    context = {
        "areas": areas,
        "counts": [(state, states.count(state)) for state in status.State if state in states],
        "alarms": with_summaries(Alarm.objects.unseen().by_urgency())[:5],
    }
    return render(request, "plant.html", context)


@page()
def machine(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    deployments = list(machine.deployments.select_related("version__run"))
    readings = sensors.overview(request, machine)
    captured = [kind for kind in captures.KINDS if machine.captures.filter(kind=kind).exists()]
    kinds = captured + [Kind.SENSORS] * bool(readings)
    unwatched = [kind for kind in kinds if kind not in {d.kind for d in deployments}]
    first_runs = machine.runs.filter(first_baseline=True)
    scored = machine.predictions.filter(history=False, score__isnull=False)
    context = {
        "machine": machine,
        "status": status.of([machine])[0],
        "learning": [
            (learning.progress([machine], kind)[machine.id], first_runs.filter(kind=kind).first())
            for kind in unwatched
        ],
        "deployments": deployments,
        "advice": weights.advice() if Kind.PHOTO in kinds and not weights.at_hand() else "",
        "captured": captured,
        "trends": [(k, scored.filter(kind=k).exists()) for k in captured if k not in unwatched],
        "sensors": readings,
        "alarms": with_summaries(machine.alarms.all())[:5],
        "page": paged(request, machine.captures.all(), 15),
        "labels": machine.labels.accepted().tally(),
    }
    return render(request, "machine.html", context)


@page(Role.ADMIN)
def place(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            machines.place(machine, by=request.user, **cleaned(PlaceForm(request.POST)))
            return redirect("machine", id)
    known = Machine.objects.order_by().distinct()
    context = {
        "machine": machine,
        "typed": request.POST or vars(machine),
        "types": known.exclude(type="").values_list("type", flat=True),
        "areas": known.exclude(area="").values_list("area", flat=True),
    }
    return render(request, "place.html", context, status=outcome.status)


@page()
def trend(request: Request, id: int) -> HttpResponse:
    predictions = get_object_or_404(Machine, id=id).predictions.filter(
        kind=request.GET.get("kind", Kind.SOUND), history=False
    )
    rows = predictions.values_list("end", "score", "threshold", "verdict")[:TREND_LENGTH][::-1]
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


def _sending(machines: QuerySet[Machine], kind: Kind) -> QuerySet[Machine]:
    return machines.filter(Exists(Capture.objects.filter(machine=OuterRef("id"), kind=kind)))
