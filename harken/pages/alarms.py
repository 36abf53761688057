"""One alarm's page."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html

from detection import alarms
from detection.models import Alarm, Comment, Prediction
from feedback.models import Review
from harken.pages import evidence, handling, queue, sensors
from harken.pages.base import Request, attempt, page
from harken.pages.queue import with_summaries
from plant import audit, faults
from plant.models import Action, User

BARS = 32
SHELF_HOURS = (0.5, 1, 2, 4, 8, 12)


@dataclass(frozen=True)
class Course:
    """An alarm's evidence, thinned to what a strip of bars can show."""

    count: int
    newest_id: int
    bars: list[Prediction]

    @property
    def highest(self) -> float:
        return max(bar.score or 1 for bar in self.bars)


@page()
def alarm(request: Request, id: int) -> HttpResponse:
    alarm = get_object_or_404(with_summaries(Alarm.objects.all()), id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            return _go_on(request, alarm, handling.act(request, alarm))

    if request.method == "POST":  # refused, so forget what it began to change
        alarm.refresh_from_db()
    review = alarm.reviews.select_related("author", "decided_by").first()
    said = audit.history_of(alarm).exclude(action=Action.COMMENTED)
    context = {
        "alarm": alarm,
        "evidence": evidence.of(alarm.shown) if alarm.shown else None,
        "troubled": sensors.around(alarm) if alarm.data_problem else "",
        "course": _course(alarm),
        "review": review,
        "answered": review and review.state in Review.STANDING,
        "history": sorted([*said, *alarm.comments.select_related("author")], key=lambda e: e.at),
        "fault_types": faults.in_use(),
        "people": User.objects.filter(is_active=True).order_by("username"),
        "causes": Alarm.Cause.choices,
        "likely_cause": request.POST.get("cause") or (alarm.confirmed and Alarm.Cause.FAULT),
        "shelf_hours": SHELF_HOURS,
        "usual_hours": alarms.USUAL_SHELF / timedelta(hours=1),
        "next_url": queue.after(request, alarm),
        "within": queue.within(request),
        "typed": request.POST,
    }
    return render(request, "alarm.html", context, status=outcome.status)


@page()
def photo(request: Request, id: int) -> FileResponse:
    comment = get_object_or_404(Comment.objects.exclude(photo=""), id=id)
    return FileResponse(comment.path.open("rb"), content_type="image/jpeg", filename="photo.jpg")


def _go_on(request: Request, alarm: Alarm, done: str) -> HttpResponse:
    """To the next alarm, if this one has been dealt with, and with a way back to it."""
    here = reverse("alarm", args=[alarm.id]) + queue.within(request)
    if "onward" in request.POST and (following := queue.after(request, alarm)):
        messages.success(request, format_html('<a href="{}">{}</a>: {}', here, alarm.machine, done))
        return redirect(following)
    messages.success(request, done)
    return redirect(here)


def _course(alarm: Alarm) -> Course | None:
    if not (ids := list(alarm.evidence.order_by("id").values_list("id", flat=True))):
        return None
    sample = [ids[place] for place in np.linspace(0, len(ids) - 1, BARS).round().astype(int)]
    return Course(len(ids), ids[-1], list(Prediction.objects.filter(id__in=sample).reverse()))
