"""The queue, and one alarm's page."""

from django.contrib import messages
from django.db.models import Count, F, Max, OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from detection import alarms
from detection.models import Alarm
from feedback import reviews
from feedback.models import Review
from harken.pages import evidence, sensors
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import DecisionForm, NoteForm, ReviewForm
from ml_core.errors import Refusal
from plant import audit, faults

CLIPS_SHOWN = 8


def with_summaries(of: QuerySet[Alarm]) -> QuerySet[Alarm]:
    """Alarms with what a row in a list shows."""
    latest = Review.objects.filter(alarm=OuterRef("id"))
    return of.select_related("machine").annotate(
        summary=F("shown__explanation__summary"),
        review_state=Subquery(latest.values("state")[:1]),
        review_faults=Subquery(latest.filter(state=Review.State.ACCEPTED).values("faults")[:1]),
        review_decision=Subquery(latest.values("decision")[:1]),
    )


@page()
def queue(request: Request) -> HttpResponse:
    everything = "all" in request.GET
    shown = Alarm.objects.all() if everything else Alarm.objects.listed().by_urgency()
    context = {"page": paged(request, with_summaries(shown)), "everything": everything}
    return render(request, "queue.html", context)


@page()
def alarm(request: Request, id: int) -> HttpResponse:
    alarm = get_object_or_404(with_summaries(Alarm.objects.all()), id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            messages.success(request, _act(request, alarm))
            return redirect("alarm", id)

    if request.method == "POST":  # refused, so forget what it began to change
        alarm.refresh_from_db()
    review = alarm.reviews.select_related("author", "decided_by").first()
    unseen = Alarm.objects.unseen().exclude(id=id)
    context = {
        "alarm": alarm,
        "evidence": evidence.of(alarm.shown) if alarm.shown else None,
        "troubled": sensors.around(alarm) if alarm.data_problem else "",
        "flagged": alarm.evidence.all()[:CLIPS_SHOWN],
        **alarm.evidence.aggregate(flagged_count=Count("id"), seen_through=Max("id")),
        "review": review,
        "answered": review and review.state in Review.STANDING,
        "history": audit.history_of(alarm),
        "fault_types": faults.in_use(),
        "next_alarm": unseen.by_urgency().first(),
        "typed": request.POST,
    }
    return render(request, "alarm.html", context, status=outcome.status)


def _act(request: Request, alarm: Alarm) -> str:
    match request.POST.get("action"):
        case "acknowledge":
            alarms.acknowledge(alarm, by=request.user)
            return _("Acknowledged.")
        case "close":
            alarms.close(alarm, by=request.user, **cleaned(NoteForm(request.POST)))
            return _("Closed.")
        case "withdraw":
            form = cleaned(DecisionForm(request.POST))
            reviews.withdraw(form["review"], by=request.user, note=form["note"])
            return _("The answer is withdrawn, and the alarm can be answered again.")
        case "review":
            answer = cleaned(ReviewForm(request.POST))
            if answer["cause"] not in ("", Review.Cause.OTHER_FAULT):
                answer["faults"] = []  # the field is hidden for the other causes
            review = reviews.submit(alarm, by=request.user, **answer)
            if review.state == Review.State.PENDING:
                return _("Your override is waiting for a supervisor.")
            return _("Your answer is recorded.")
    raise Refusal(_("Choose one of the buttons."))
