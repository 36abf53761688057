"""Reporting a missed fault, and what Harken made of that time."""

from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.db.models import Count
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from explain.figures import timeline as strips
from feedback.labelling import healthy
from feedback.models import Miss
from feedback.reviewing import hindsight, misses
from harken.pages import timelines
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.care.forms import MissForm, WhenForm
from harken.pages.forms import SpanForm
from harken.pages.machines import kinds_captured
from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.results import Kind
from plant import faults
from plant.models import KINDS, Machine
from plant.stored import Stored

USUAL_S, LEAST_MARGIN_S = 3600, 300
MOST_PHOTOS, MOST_LISTED = 120, 30
LANES = {
    "alarm": gettext_lazy("Alarm"),
    "shelf": gettext_lazy("Shelved"),
    "maintenance": gettext_lazy("Maintenance"),
    "outage": gettext_lazy("Data problem"),
    "version": gettext_lazy("Watched by"),
}


@page()
def report(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    with attempt(request) as outcome:
        if request.POST.get("action") == "report":
            reported = misses.report(machine, by=request.user, **cleaned(MissForm(request.POST)))
            return redirect("miss", reported.id)

    span = (now_s := timezone.now().timestamp() + 1) - USUAL_S, now_s
    with suppress(Refusal, OverflowError, ValueError):
        asked = cleaned(WhenForm(request.POST))
        span = misses.checked(asked["start"], asked["end"])
    plotted = [kind for kind in Kind if healthy.stored_span(machine, kind)]
    sent = {*plotted, *kinds_captured(machine)}
    kinds = [(kind, name) for kind, name in KINDS if kind in sent]
    photos = list(misses.photos_of(machine, span).reverse()[: MOST_PHOTOS + 1])
    context = {
        "machine": machine,
        "span": span,
        "shown": _around(span, share=1),
        "typed": request.POST,
        "plotted": plotted,
        "kinds": kinds,
        "ticked": request.POST.getlist("kinds") if request.POST else dict(kinds),
        "has_photos": Kind.PHOTO in dict(kinds),
        "photos": photos[:MOST_PHOTOS],
        "more_photos": len(photos) > MOST_PHOTOS,
        "picked": request.POST.getlist("photos"),
        "fault_types": faults.in_use(),
    }
    return render(request, "care/report.html", context, status=outcome.status)


@page()
def miss(request: Request, id: int) -> HttpResponse:
    miss = get_object_or_404(
        Miss.objects.select_related("machine", "author", "withdrawn_by"), id=id
    )
    with attempt(request) as outcome:
        if request.method == "POST":
            misses.take_back(miss, by=request.user)
            messages.success(request, _("Taken back. The next retraining leaves it out."))
            return redirect("miss", id)

    labels = list(miss.labels.accepted().annotate(count=Count("excerpts")))
    happened = hindsight.happenings(miss.machine, _around(miss.span))
    context = {
        "miss": miss,
        "why": hindsight.why(miss),
        "labels": labels,
        "happenings": [(LANES[each.lane], each) for each in happened[:MOST_LISTED]],
        "photos": miss.machine.captures.filter(kind=Kind.PHOTO, excerpts__label__in=labels),
    }
    return render(request, "care/miss.html", context, status=outcome.status)


@page()
def timeline(request: Request, id: int) -> HttpResponse:
    miss = get_object_or_404(Miss.objects.select_related("machine"), id=id)
    machine, clock = miss.machine, timelines.plant_clock()
    asked, span = cleaned(SpanForm(request.GET)), _around(miss.span)
    if asked["start"] and asked["end"]:
        span = misses.checked(asked["start"], asked["end"], slack=2)
    lanes: dict[str, list[Any]] = {lane: [] for lane in LANES}
    for each in hindsight.happenings(machine, span):
        lanes[each.lane].append((each.span, each.text))
    drawn = [
        strips.lane(str(LANES[lane]), found, clock, alert=lane == "alarm")
        for lane, found in lanes.items()
        if found or lane == "alarm"
    ]
    drawn += timelines.scores(machine, list(Kind), span, clock)
    if machine.blocks.filter(end_s__gte=span[0], start_s__lte=span[1]).exists():
        channels = timelines.chosen(request, list(machine.channels.all()))
        drawn += timelines.channels(Stored(machine.id), channels, span, clock)
    return timelines.figure(drawn, clock, span, [miss.span])


def _around(span: Span, share: float = 0.5) -> Span:
    margin_s = max(share * (span[1] - span[0]), LEAST_MARGIN_S)
    return span[0] - margin_s, min(span[1] + margin_s, timezone.now().timestamp() + 1)
