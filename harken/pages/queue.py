"""The queue of alarms, and the order in which people go through it."""

from urllib.parse import urlencode

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from detection.models import Alarm
from feedback.models import Review, SpotCheck
from feedback.reviewing import spot_checks
from harken.pages.alarm_forms import QueueFilter
from harken.pages.base import Request, page, paged
from plant.models import KINDS, Machine


def with_summaries(of: QuerySet[Alarm]) -> QuerySet[Alarm]:
    """Alarms with what a row in a list shows."""
    latest = Review.objects.filter(alarm=OuterRef("id"))
    return of.select_related("machine", "assignee").annotate(
        summary=F("shown__explanation__summary"),
        review_state=Subquery(latest.values("state")[:1]),
        review_faults=Subquery(latest.filter(state=Review.State.ACCEPTED).values("faults")[:1]),
        review_decision=Subquery(latest.values("decision")[:1]),
    )


@page()
def queue(request: Request) -> HttpResponse:
    filters = QueueFilter(request.GET)
    alarms = filters.narrow(Alarm.objects.all())
    views = {
        "": (_("Open"), alarms.queued().by_urgency()),
        "mine": (_("Mine"), alarms.listed().filter(assignee=request.user).by_urgency()),
        "shelved": (_("Shelved"), alarms.shelved().order_by("shelved_until")),
        "all": (_("All"), alarms),
    }
    view = request.GET.get("show", "")
    view = view if view in views else ""
    shown = paged(request, views[view][1].values_list("id", flat=True))
    rows = with_summaries(Alarm.objects.all()).in_bulk(list(shown))
    context = {
        "page": shown,
        "alarms": [rows[id] for id in shown],
        "view": view,
        "tabs": [(key, name, key != "all" and of.count()) for key, (name, of) in views.items()],
        "chosen": filters.chosen,
        "within": within(request),
        "areas": Machine.objects.in_service().areas(),
        "spot_checks": spot_checks.open_count(),
        "questions": SpotCheck.objects.questions().count(),
        "kinds": KINDS,
    }
    return render(request, "queue.html", context)


def within(request: Request) -> str:
    """The filters, as they are carried from the queue to an alarm, and on to the next."""
    chosen = QueueFilter(request.GET).chosen
    return f"?{urlencode(chosen)}" if chosen else ""


def address(request: Request, alarm_id: int) -> str:
    return reverse("alarm", args=[alarm_id]) + within(request)


def after(request: Request, alarm: Alarm) -> int | None:
    """The id of the next unseen alarm, coming round to the first again, if there is one."""
    around = Alarm.objects.unseen().by_urgency()
    ids = list(QueueFilter(request.GET).narrow(around).values_list("id", flat=True))
    place = ids.index(alarm.id) if alarm.id in ids else -1
    return next((id for id in ids[place + 1 :] + ids if id != alarm.id), None)
