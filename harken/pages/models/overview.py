"""Every run and version, and the buttons that retrain and cancel."""

from django import forms
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from detection.models import Deployment
from feedback.models import Label, TrainingRun
from feedback.versions import lineage, runs, schedules
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import KindForm
from plant.models import KINDS, Role


class CancelForm(forms.Form):
    cancel = forms.ModelChoiceField(TrainingRun.objects.all())


@page(Role.ADMIN)
def models(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if "cancel" in request.POST:
            runs.cancel(run := cleaned(CancelForm(request.POST))["cancel"], by=request.user)
            return redirect("run", run.id)
        if request.method == "POST":
            return redirect(
                "run", runs.start(**cleaned(KindForm(request.POST)), by=request.user).id
            )

    teaching = Label.objects.lessons()
    live = list(Deployment.objects.values_list("version__run", flat=True).distinct())
    shown = paged(request, listed(), 20)
    withdrawn = lineage.withdrawn_counts(shown)
    context = {
        "page": shown,
        "rows": [(run, _names(run), withdrawn[run.id]) for run in shown],
        "schedules": [(s, schedules.is_paused(s)) for s in schedules.listed() if s.is_on],
        "kinds": [(kind, name) for kind, name in KINDS if teaching.filter(kind=kind).exists()],
        "unused_count": Label.objects.unused_by(live).count(),
        "busy": TrainingRun.objects.filter(status__in=TrainingRun.UNFINISHED).first(),
    }
    return render(request, "models/overview.html", context, status=outcome.status)


def _names(run: TrainingRun) -> list[str]:
    """Of its machines. A page of runs of a whole plant has too many to make objects of."""
    return list((run.version or run).machines.values_list("name", flat=True))


def listed() -> QuerySet[TrainingRun]:
    return (
        TrainingRun.objects.select_related("version", "started_by", "rebaseline")
        .annotate(live_on=Count("version__deployments"))
        .order_by("-id")
    )
