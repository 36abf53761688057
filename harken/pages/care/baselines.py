"""A proposed baseline: what it waits for, old against new, and the decision."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy

from explain.figures import contrasts
from feedback.baselines import learning, rebaselining
from feedback.models import Rebaseline
from harken.pages.base import Request, attempt, no_button, page
from ml_core.results import Kind
from plant.models import Role

DECISIONS = {
    "accept": (rebaselining.accept, gettext_lazy("Accepted. The new baseline is watching.")),
    "discard": (rebaselining.discard, gettext_lazy("Discarded. Nothing has changed.")),
    "roll-back": (rebaselining.roll_back, gettext_lazy("The old baseline is watching again.")),
}


@page(Role.SUPERVISOR)
def proposal(request: Request, id: int) -> HttpResponse:
    known = Rebaseline.objects.select_related(
        "machine", "repair", "run__version", "by", "decided_by"
    )
    proposal = get_object_or_404(known, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            if not (chosen := DECISIONS.get(request.POST.get("action", ""))):
                raise no_button()
            decide, done = chosen
            decide(proposal, by=request.user)
            messages.success(request, done)
            return redirect("rebaseline", id)

    run, contrast = proposal.run, proposal.contrast
    context = {
        "proposal": proposal,
        "machine": proposal.machine,
        "run": run,
        "running_in": proposal.start > timezone.now(),
        "counted": learning.Progress(Kind(proposal.kind), 0, 0, stalled=False).counted,
        "outdated": proposal.stage == "ready" and rebaselining.outdated(proposal),
        "can_roll_back": rebaselining.can_roll_back(proposal),
        "faults": _past_faults(run.comparison) if run and run.comparison else None,
        "channels": contrast and [contrasts.ranged(c) for c in contrast.get("channels", [])],
        "octaves": contrasts.octaves(contrast) if contrast and "hz" in contrast else None,
    }
    return render(request, "care/proposal.html", context, status=outcome.status)


@page(Role.SUPERVISOR)
def spectra(request: Request, id: int) -> HttpResponse:
    learned = Rebaseline.objects.filter(kind=Kind.SOUND, contrast__isnull=False)
    contrast = get_object_or_404(learned, id=id).contrast
    return JsonResponse({"spectra": contrasts.spectra(contrast or {})})


def _past_faults(compared: dict[str, Any]) -> dict[str, int]:
    measures = [*compared["measures"], *compared["replayed"]]
    caught = [each for each in measures if each["name"] == "caught" and "fault" not in each]

    def count(side: str) -> int:
        return round(sum(each[side]["value"] * each["episodes"] for each in caught))

    return {
        "count": sum(each["episodes"] for each in caught),
        "old": count("live"),
        "new": count("candidate"),
        "lost": sum(case["lost"] for case in compared["changed"]),
    }
