"""One alarm's page."""

from datetime import timedelta
from operator import attrgetter

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html

from detection import alarms
from detection.models import Alarm, Comment
from explain.models import Explanation
from feedback.models import Review
from harken.pages import courses, evidence, handling, queue, sensors
from harken.pages.base import Request, attempt, page
from harken.pages.queue import with_summaries
from plant import audit, faults
from plant.models import Action, User

SHELF_HOURS = (0.5, 1, 2, 4, 8, 12)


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
    following = queue.after(request, alarm)
    context = {
        "alarm": alarm,
        "evidence": evidence.of(alarm.shown) if alarm.shown else None,
        "troubled": sensors.around(alarm) if alarm.data_problem else "",
        "course": courses.of(alarm, review, request.POST),
        "review": review,
        "answered": review and review.state in Review.STANDING,
        "history": sorted([*said, *alarm.comments.select_related("author")], key=attrgetter("at")),
        "fault_types": faults.in_use(),
        "people": User.objects.filter(is_active=True).order_by("username"),
        "causes": Alarm.Cause.choices,
        "likely_cause": request.POST.get("cause") or (alarm.confirmed and Alarm.Cause.FAULT),
        "shelf_hours": SHELF_HOURS,
        "chosen_hours": request.POST.get("hours") or f"{alarms.USUAL_SHELF / timedelta(hours=1):g}",
        "next_url": queue.address(request, following) if following else "",
        "next_figures": _figures_of(following or 0),
        "within": queue.within(request),
        "typed": request.POST,
    }
    return render(request, "alarm.html", context, status=outcome.status)


@page()
def photo(request: Request, id: int) -> HttpResponse:
    comment = get_object_or_404(Comment.objects.exclude(photo=""), id=id)
    return HttpResponse(comment.path.read_bytes(), content_type="image/jpeg")


def _go_on(request: Request, alarm: Alarm, done: str) -> HttpResponse:
    """To the next alarm, if this one has been dealt with, and with a way back to it."""
    here = queue.address(request, alarm.id)
    if "onward" in request.POST and (following := queue.after(request, alarm)):
        messages.success(request, format_html('<a href="{}">{}</a>: {}', here, alarm.machine, done))
        return redirect(queue.address(request, following))
    messages.success(request, done)
    return redirect(here)


def _figures_of(id: int) -> str:
    """Those of the next alarm, which the page fetches while this one is read."""
    shown = Explanation.objects.filter(prediction__in=Alarm.objects.filter(id=id).values("shown"))
    explained = shown.values_list("prediction", flat=True).first()
    return reverse("figures", args=[explained]) if explained else ""
