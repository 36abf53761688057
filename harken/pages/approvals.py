from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from feedback import reviews
from feedback.models import Review
from harken.pages import evidence
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import DecisionForm
from plant.models import Role


@page(Role.SUPERVISOR)
def inbox(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            form = cleaned(DecisionForm(request.POST))
            if request.POST.get("action") == "approve":
                reviews.approve(form["review"], by=request.user, note=form["note"])
                messages.success(request, _("Approved. The override is now a label."))
            else:
                reviews.send_back(form["review"], by=request.user, note=form["note"])
                messages.success(request, _("Returned. The alarm is back in the queue."))
            return redirect("approvals")

    waiting = Review.objects.filter(state=Review.State.PENDING).order_by("id")
    shown = paged(
        request,
        waiting.select_related("author", "alarm__machine"),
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
