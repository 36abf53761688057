"""Every run and version, and the button that retrains."""

from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render

from feedback import runs
from feedback.models import Label, TrainingRun
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import KindForm
from ml_core.examples import NORMAL
from plant.models import KINDS, Role


@page(Role.ADMIN)
def models(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            return redirect(
                "run", runs.start(**cleaned(KindForm(request.POST)), by=request.user).id
            )

    teaching = Label.objects.teaching().exclude(statement=NORMAL, source=Label.Source.SPOT_CHECK)
    unused = teaching.exclude(learned_by__version__deployments__isnull=False).exclude(
        held_out_by__version__deployments__isnull=False
    )
    context = {
        "page": paged(request, listed(), 20),
        "kinds": [(kind, name) for kind, name in KINDS if teaching.filter(kind=kind).exists()],
        "unused_count": unused.count(),
        "busy": TrainingRun.objects.filter(status__in=TrainingRun.UNFINISHED).first(),
    }
    return render(request, "models/overview.html", context, status=outcome.status)


def listed() -> QuerySet[TrainingRun]:
    return (
        TrainingRun.objects.select_related("version", "started_by", "rebaseline")
        .annotate(live_on=Count("version__deployments"))
        .prefetch_related("machines", "version__machines")
        .order_by("-id")
    )
