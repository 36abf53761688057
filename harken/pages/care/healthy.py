"""The healthy data that a machine's baseline rests on."""

import time
from dataclasses import asdict
from typing import Any

from django.contrib import messages
from django.db.models import Count, Max, Min
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from feedback.baselines import learning, rebaselining
from feedback.labelling import healthy
from feedback.models import Label
from harken.pages import timelines
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.care.forms import ProposalForm
from harken.pages.forms import LabelForm
from ml_core.examples import Span
from ml_core.results import Kind
from ml_core.sensors import quality
from plant.models import KINDS, Machine, Role
from plant.stored import Stored

MOST_CELLS_SURVEYED = 5_000_000  # while a page waits


@page(Role.SUPERVISOR)
def baseline(request: Request, id: int) -> HttpResponse:
    """A machine's healthy data of one kind. Once it is watched, a change to that is a proposal."""
    machine = get_object_or_404(Machine, id=id)
    deployed = {each.kind: each for each in machine.deployments.all()}
    kinds = [(k, name) for k, name in KINDS if k in deployed or _has_readings(machine, k)]
    if not kinds:
        return redirect("machine", id)
    usual = Kind.SENSORS if Kind.SENSORS in dict(kinds) else kinds[0][0]
    kind = next((k for k, _name in kinds if k == request.GET.get("kind")), usual)
    span = whole = healthy.stored_span(machine, kind)
    with attempt(request) as outcome:
        if request.method == "POST" and (done := _change(request, machine, kind, whole)):
            return done
        span = whole and timelines.span_within(request.POST or request.GET, whole)

    labels = machine.labels.healthy().filter(kind=kind)
    context: dict[str, Any] = {
        "machine": machine,
        "kind": kind,
        "kinds": kinds,
        "span": span,
        "lately": (time.time() - 86_400, time.time()),
        "typed": request.POST,
        "standing": kind in deployed and healthy.standing(deployed[kind], whole),
        "repairs": machine.repairs.all()[:5],
        "proposals": machine.rebaselines.filter(kind=kind).select_related("run", "by")[:5],
    }
    if kind == Kind.SENSORS and span:
        stored = Stored(machine.id)
        context["labels"] = labels.select_related("author", "review")[:50]
        context["surveyed"] = _surveyed(stored, span, machine.channels.count())
        context["quality"] = asdict(quality.survey(stored, context["surveyed"]))
    else:
        batches = labels.values_list("source").annotate(Count("excerpts"), Min("start"), Max("end"))
        context["batches"] = [
            (Label.Source(s).label, *rest) for s, *rest in batches.order_by("source")
        ]
    return render(request, "baseline.html", context, status=outcome.status)


def _change(
    request: Request, machine: Machine, kind: str, whole: Span | None
) -> HttpResponse | None:
    typed, by = request.POST, request.user
    if "reason" in typed:
        proposal = rebaselining.propose(machine, kind, by=by, **cleaned(ProposalForm(typed)))
        return redirect("rebaseline", proposal.id)
    if "label" in typed:
        healthy.strike(cleaned(LabelForm(typed))["label"], by=by)
        messages.success(request, _("Withdrawn. It will not be learned from."))
        return redirect("baseline", machine.id)
    if typed.get("action") == "declare" and whole:
        healthy.declare(machine, timelines.span_within(typed, whole), by=by)
        outlook = learning.outlook([machine], Kind.SENSORS)
        messages.success(request, " ".join([_("Declared healthy."), *outlook]))
        return redirect("machine", machine.id)
    return None


def _has_readings(machine: Machine, kind: str) -> bool:
    return kind == Kind.SENSORS and machine.blocks.exists()


def _surveyed(stored: Stored, span: Span, channel_count: int) -> Span:
    longest_s = MOST_CELLS_SURVEYED / max(channel_count, 8) * stored.spacing_s()
    return max(span[0], span[1] - longest_s), span[1]
