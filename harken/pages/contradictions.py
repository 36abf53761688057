"""Labels that contradict each other, side by side."""

from collections import Counter
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from feedback.labelling import contradictions
from feedback.labelling.contradictions import Contradiction
from feedback.models import Excerpt, Label
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import SettlingForm
from ml_core.examples import Span
from plant.models import Capture, Role

LEAST_AROUND_S = 300  # shown on each side of disputed readings


@dataclass(frozen=True)
class Card:
    healthy: Label
    other: Label
    span: Span  # from the first disputed moment to the last
    captures: list[Capture]
    alike: int  # the contradictions of this healthy label, itself among them

    @property
    def sides(self) -> list[tuple[Label, Label]]:
        return [(self.healthy, self.other), (self.other, self.healthy)]

    @property
    def surroundings(self) -> Span:
        around_s = max((self.span[1] - self.span[0]) / 2, LEAST_AROUND_S)
        return self.span[0] - around_s, self.span[1] + around_s


@page(Role.SUPERVISOR)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            _settle(request)
            messages.success(request, _("Settled. The next retraining learns from what was right."))
            return redirect("contradictions")

    unsettled = contradictions.unsettled()
    alike = Counter(each.healthy_id for each in unsettled)
    shown = paged(request, unsettled, 10)
    context = {
        "page": shown,
        "cards": [_card(each, alike[each.healthy_id]) for each in shown],
        "newest": max((each.other_id for each in unsettled), default=0),
    }
    return render(request, "contradictions.html", context, status=outcome.status)


def _settle(request: Request) -> None:
    form = cleaned(SettlingForm(request.POST))
    right = {form["right"]}
    if form["through"]:  # every rival that there was when the page was made
        rivals = Label.objects.filter(machine=form["wrong"].machine, id__lte=form["through"])
        right = set(rivals.values_list("id", flat=True))
    contradictions.settle(form["wrong"], right, by=request.user)


def _card(contradiction: Contradiction, alike: int) -> Card:
    labels = Label.objects.select_related("machine", "author", "review", "log")
    starts_s, ends_s = zip(*(overlap.span for overlap in contradiction.overlaps), strict=True)
    excerpts = Excerpt.objects.filter(id__in=[o.second.excerpt_id for o in contradiction.overlaps])
    return Card(
        labels.get(id=contradiction.healthy_id),
        labels.get(id=contradiction.other_id),
        (min(starts_s), max(ends_s)),
        list(Capture.objects.filter(id__in=excerpts.values("capture"))),
        alike,
    )
