"""The inbox of overrides, suspended labels, spot checks and new baselines."""

from collections.abc import Sequence
from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from feedback.models import Doubt, Review, SpotCheck
from feedback.reviewing import inbox as waiting
from feedback.reviewing import reviews, spot_checks
from harken.pages import evidence
from harken.pages.base import Decisions, Request, attempt, decided, page, paged
from harken.pages.care.forms import SpotDecisionForm
from harken.pages.forms import DecisionForm
from plant.models import Role

PER_PAGE = 5  # each has plots to draw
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


def _items(review_ids: Sequence[int], check_ids: Sequence[int]) -> list[Item]:
    """Approving vouches for every verdict that an answer covers, so the worst one is shown."""
    answers = waiting.with_worst(review_ids)
    checks = (
        SpotCheck.objects.filter(id__in=check_ids).select_related("machine", "author").reverse()
    )
    found = evidence.of_all(
        [*(a.worst_id for a in answers), *(check.prediction_id for check in checks)]
    )
    return [
        *(Item(each.review, None, found[each.worst_id], each.times) for each in answers),
        *(Item(None, check, found[check.prediction_id]) for check in checks),
    ]
