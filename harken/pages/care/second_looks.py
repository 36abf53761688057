"""The labels that are in doubt, each with its evidence."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from feedback.checkups import rounds
from feedback.labelling import labels
from feedback.models import Doubt
from feedback.reviewing import second_looks
from harken.pages import evidence
from harken.pages.approvals import PER_PAGE
from harken.pages.base import Decisions, Request, attempt, cleaned, decided, page, paged
from harken.pages.care.forms import CorrectionForm, DoubtForm, MachineForm
from plant import faults
from plant.models import Role

DECISIONS: Decisions = {
    "keep": (second_looks.keep, DoubtForm, _("Kept. It will not be doubted again.")),
    "withdraw": (second_looks.withdraw, DoubtForm, _("Withdrawn. It teaches nothing.")),
    "correct": (second_looks.correct, CorrectionForm, _("Corrected, for the next retraining.")),
}


@page(Role.SUPERVISOR)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            return decided(request, DECISIONS)

    rounds.ask_for()
    doubts = Doubt.objects.open().select_related("label__machine", "label__author", "label__review")
    if machine := cleaned(MachineForm(request.GET))["machine"]:
        doubts = doubts.filter(label__machine=machine)
    shown = paged(request, doubts.prefetch_related("label__faults"), PER_PAGE)
    found = evidence.of_all([doubt.shown_id for doubt in shown if doubt.shown_id])
    context = {
        "page": shown,
        "machine": machine,
        "cards": [(d, labels.split(d.instead), found.get(d.shown_id)) for d in shown],
        "fault_types": faults.in_use(),
        "typed": request.POST,
    }
    return render(request, "care/second_look.html", context, status=outcome.status)
