"""Spot checks and the teach queue: one verdict at a time, above the latest answers."""

from typing import Any

from django.contrib import messages
from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from feedback.checkups import rounds
from feedback.models import Label, SpotCheck
from feedback.reviewing import spot_checks
from harken.pages import evidence
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.care.forms import CheckForm, SpotAnswerForm
from plant import faults

Answer = SpotCheck.Answer
THANKS = {
    **dict.fromkeys(spot_checks.EXCUSES, _("Thank you. A supervisor will look at it too.")),
    Answer.WRONG: _("Thank you. It is kept as an example of a fault, for the next retraining."),
    Answer.UNSURE: _("Thank you. It teaches nothing."),
}
RECENT, FAULTS_OFFERED = 10, 6


@page()
def checks(request: Request) -> HttpResponse:
    waiting = SpotCheck.objects.open().order_by("id")
    own = SpotCheck.objects.filter(why="")
    return _one_of(request, "spot-checks", waiting.first(), waiting.count(), own)


@page()
def teach(request: Request) -> HttpResponse:
    """The address names the question, which so stays put when the queue is ranked anew."""
    waiting, own = SpotCheck.objects.questions(), SpotCheck.objects.exclude(why="")
    if request.method == "GET" and "check" not in request.GET:
        first = waiting.values_list("id", flat=True).first()
        return redirect(f"{reverse('teach')}?check={first or ''}")
    named = CheckForm(request.GET)
    if not (check := named.cleaned_data["check"] if named.is_valid() else None):
        rounds.ask_for()
    return _one_of(request, "teach", check, waiting.count(), own)


def _one_of(
    request: Request, name: str, check: SpotCheck | None, count: int, own: QuerySet[SpotCheck]
) -> HttpResponse:
    with attempt(request) as outcome:
        if "answer" in request.POST:
            said = cleaned(SpotAnswerForm(request.POST))
            spot_checks.answer(by=request.user, **said)
            messages.success(request, THANKS[said["answer"]])
            return redirect(name)
        if request.method == "POST":
            spot_checks.take_back(by=request.user, **cleaned(CheckForm(request.POST)))
            messages.success(request, _("Taken back. It teaches nothing."))
            return redirect(name)

    answered = own.exclude(state=SpotCheck.State.OPEN).order_by("-answered_at")
    context: dict[str, Any] = {
        "check": check,
        "count": count,
        "answered": answered.select_related("machine", "author", "decided_by")[:RECENT],
        "typed": request.POST,
        "ticked": request.POST.getlist("ticked"),
    }
    if check:
        had = Label.objects.accepted().filter(machine=check.machine_id, faults=OuterRef("id"))
        known = list(faults.in_use().annotate(had=Exists(had)).order_by("-had", "name"))
        context |= {"fault_types": known, "offered": known[:FAULTS_OFFERED]}
        context["evidence"] = evidence.of(check.prediction)
    return render(request, f"care/{name.replace('-', '_')}.html", context, status=outcome.status)
