from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from feedback import spot_checks
from feedback.models import SpotCheck
from harken.pages import evidence
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.care.forms import CheckForm, SpotAnswerForm
from plant import faults

Answer = SpotCheck.Answer
THANKS = {
    Answer.HEALTHY: _("Thank you. A supervisor will look at it too."),
    Answer.WRONG: _("Thank you. It is kept as an example of a fault, for the next retraining."),
    Answer.UNSURE: _("Thank you. It teaches nothing."),
}
RECENT = 10


@page()
def checks(request: Request) -> HttpResponse:
    """One at a time, oldest first, above the latest answers."""
    with attempt(request) as outcome:
        if "answer" in request.POST:
            said = cleaned(SpotAnswerForm(request.POST))
            spot_checks.answer(by=request.user, **said)
            messages.success(request, THANKS[said["answer"]])
            return redirect("spot-checks")
        if request.method == "POST":
            spot_checks.take_back(by=request.user, **cleaned(CheckForm(request.POST)))
            messages.success(request, _("Taken back. It teaches nothing."))
            return redirect("spot-checks")

    waiting = list(SpotCheck.objects.open().select_related("machine", "prediction").order_by("id"))
    answered = SpotCheck.objects.exclude(state=SpotCheck.State.OPEN).order_by("-answered_at")
    context = {
        "check": waiting[0] if waiting else None,
        "evidence": evidence.of(waiting[0].prediction) if waiting else None,
        "count": len(waiting),
        "answered": answered.select_related("machine", "author", "decided_by")[:RECENT],
        "fault_types": faults.in_use(),
        "typed": request.POST,
    }
    return render(request, "care/spot_checks.html", context, status=outcome.status)
