from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from feedback import reviews
from feedback.models import Review
from harken.pages import evidence
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import DecisionForm
from ml_core.errors import Refusal
from plant.models import Role

DECISIONS = {
    "approve": (reviews.approve, _("Approved. The override is now a label.")),
    "return": (reviews.send_back, _("Returned. The alarm is back with its author.")),
    "reinstate": (reviews.reinstate, _("Kept. It is a label again.")),
    "withdraw": (reviews.withdraw, _("Withdrawn. It teaches nothing.")),
}


@page(Role.SUPERVISOR)
def inbox(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            if not (chosen := DECISIONS.get(request.POST.get("action", ""))):
                raise Refusal(_("Choose one of the buttons."))
            decide, done = chosen
            decide(by=request.user, **cleaned(DecisionForm(request.POST)))
            messages.success(request, done)
            return redirect("approvals")

    waiting = Review.objects.filter(state__in=Review.UNDECIDED).order_by("id")
    shown = paged(
        request,
        waiting.select_related("author", "alarm__machine", "alarm__closed_by"),
        10,
    )
    context = {
        "page": shown,
        "overrides": [_with_evidence(review) for review in shown],
        "typed": request.POST,
    }
    return render(request, "approvals.html", context, status=outcome.status)


def _with_evidence(review: Review) -> tuple[Review, evidence.Evidence, int]:
    """Approving vouches for every clip that the override covers, so the worst one is shown."""
    covered = review.covered()
    return review, evidence.of(max(covered, key=lambda p: p.score or 0)), len(covered)
