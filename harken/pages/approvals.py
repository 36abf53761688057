"""The inbox of overrides, suspended labels, spot checks and new baselines."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from detection.alarms import EXPLAIN
from detection.models import Prediction
from feedback.models import Doubt, Review, SpotCheck
from feedback.reviewing import inbox as waiting
from feedback.reviewing import reviews, spot_checks
from harken.pages import evidence
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.care.forms import SpotDecisionForm
from harken.pages.forms import DecisionForm
from ml_core.errors import Refusal
from plant import jobs
from plant.models import Job, Role

PER_PAGE = 5  # each has plots to draw
Decisions = dict[str, tuple[Callable[..., None], type, Any]]  # by button: service, form and thanks
DECISIONS: Decisions = {
    "approve": (reviews.approve, DecisionForm, _("Approved. The override is now a label.")),
    "return": (reviews.send_back, DecisionForm, _("Returned. The alarm is back with its author.")),
    "reinstate": (reviews.reinstate, DecisionForm, _("Kept. It is a label again.")),
    "withdraw": (reviews.withdraw, DecisionForm, _("Withdrawn. It teaches nothing.")),
    "approve-check": (spot_checks.approve, SpotDecisionForm, _("Approved. It is now a label.")),
    "return-check": (spot_checks.send_back, SpotDecisionForm, _("Returned. It teaches nothing.")),
}


class Item(NamedTuple):
    review: Review | None
    check: SpotCheck | None
    evidence: evidence.Evidence
    times: int = 1  # that the machine was flagged


@page(Role.SUPERVISOR)
def inbox(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            return decided(request, DECISIONS)

    # Answers on alarms come first, since a machine may be waiting on them. Then the oldest.
    review_ids = waiting.reviews().order_by("id").values_list("id", flat=True)
    check_ids = SpotCheck.objects.pending().order_by("id").values_list("id", flat=True)
    keys = [(id, None) for id in review_ids] + [(None, id) for id in check_ids]
    shown = paged(request, keys, PER_PAGE)
    context = {
        "page": shown,
        "items": _items([id for id, _id in shown if id], [id for _id, id in shown if id]),
        "baselines": waiting.baselines().select_related("machine", "by", "run"),
        "doubts": Doubt.objects.open().count(),
        "typed": request.POST,
    }
    return render(request, "approvals.html", context, status=outcome.status)


def decided(request: Request, decisions: Decisions) -> HttpResponse:
    if not (chosen := decisions.get(request.POST.get("action", ""))):
        raise Refusal(_("Choose one of the buttons."))
    decide, form, done = chosen
    decide(by=request.user, **cleaned(form(request.POST)))
    messages.success(request, done)
    return redirect(request.get_full_path())


def _items(review_ids: Sequence[int], check_ids: Sequence[int]) -> list[Item]:
    """Approving vouches for every verdict that an answer covers, so the worst one is shown."""
    answers = waiting.with_worst(review_ids)
    checks = (
        SpotCheck.objects.filter(id__in=check_ids).select_related("machine", "author").reverse()
    )
    found = evidence_of(
        [*(a.worst_id for a in answers), *(check.prediction_id for check in checks)]
    )
    return [
        *(Item(each.review, None, found[each.worst_id], each.times) for each in answers),
        *(Item(None, check, found[check.prediction_id]) for check in checks),
    ]


def evidence_of(ids: Sequence[int]) -> dict[int, evidence.Evidence]:
    """Missing heatmaps are asked for all at once. One that has failed is asked for on its own."""
    found = Prediction.objects.select_related("explanation", "machine", "capture").in_bulk(ids)
    missing = [id for id, each in found.items() if not hasattr(each, "explanation")]
    asked = Job.objects.filter(task=EXPLAIN, subject_id__in=missing).order_by("id")
    status = dict(asked.values_list("subject_id", "status"))
    jobs.enqueue(EXPLAIN, *(id for id in missing if id not in status), backlog=True)
    return {
        id: evidence.Evidence(each, None)
        if id in missing and status.get(id) != Job.Status.FAILED
        else evidence.of(each)
        for id, each in found.items()
    }
