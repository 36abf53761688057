"""The plant page, and one machine's page."""

from itertools import groupby

from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import status
from detection.models import Alarm
from feedback import learning
from harken.pages.alarms import with_summaries
from harken.pages.base import Request, page, paged
from ml_core.results import FLAGGED
from plant.models import Machine

TREND_LENGTH = 1000
TICKS = [{"dtickrange": [None, 59_999], "value": "%H:%M:%S"}]  # never fractions of a second


@page()
def plant(request: Request) -> HttpResponse:
    statuses = status.of(Machine.objects.all())
    so_far = learning.progress(s.machine for s in statuses if s.version_id is None)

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
    deployment = machine.deployments.select_related("version__run").first()
    context = {
        "machine": machine,
        "status": status.of([machine])[0],
        "progress": None if deployment else learning.progress([machine])[machine.id],
        "run": machine.runs.filter(first_baseline=True).first(),
        "deployment": deployment,
        "has_trend": machine.predictions.filter(history=False, score__isnull=False).exists(),
        "alarms": with_summaries(machine.alarms.all())[:5],
        "page": paged(request, machine.captures.all(), 15),
        "labels": machine.labels.accepted().tally(),
    }
    return render(request, "machine.html", context)


@page()
def trend(request: Request, id: int) -> HttpResponse:
    predictions = get_object_or_404(Machine, id=id).predictions.filter(history=False)
    rows = predictions.values_list("end", "score", "threshold", "verdict")[:TREND_LENGTH][::-1]
    # Plotly knows no zones, so it is given the plant's wall clock.
    times = [timezone.localtime(end).strftime("%Y-%m-%d %H:%M:%S.%f") for end, *_rest in rows]
    scores, thresholds = [row[1] for row in rows], [row[2] for row in rows]
    above = [score if verdict in FLAGGED else None for _end, score, _t, verdict in rows]
    grey = "#7d8794"
    score = {"y": scores, "name": _("score"), "mode": "lines+markers", "marker": {"size": 4}}
    traces = [
        {**score, "line": {"color": grey, "width": 1.5}},
        {
            "y": thresholds,
            "name": _("threshold"),
            "mode": "lines",
            "line": {"color": grey, "width": 1, "dash": "dash", "shape": "hv"},
        },
        {
            "y": above,
            "name": _("flagged"),
            "mode": "markers",
            "marker": {"color": "#d9480f", "size": 9, "symbol": "triangle-up"},
        },
    ]
    layout = {
        "margin": {"l": 44, "r": 8, "t": 8, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "xaxis": {"type": "date", "showgrid": False, "tickangle": 0, "tickformatstops": TICKS},
        "yaxis": {
            "gridcolor": "rgba(128,128,128,0.2)",
            "rangemode": "tozero",
            "zeroline": False,
            "hoverformat": ".2f",
        },
        "uirevision": id,
    }
    return JsonResponse({"trend": {"data": [{"x": times, **t} for t in traces], "layout": layout}})
