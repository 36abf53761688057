"""What a version learned from, who said so, and how its training went."""

from typing import Any

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render

from explain.figures import losses as drawing
from feedback.models import Excerpt, Label, TrainingRun
from feedback.versions import lineage
from feedback.versions.lineage import Use
from harken.pages import timelines
from harken.pages.base import Request, page, paged
from ml_core.results import Kind
from plant.models import Role

MOST_CURVES = 24  # the latest are drawn


def of_run(run: TrainingRun) -> dict[str, Any]:
    return {
        "learned": run.learned.tally(),
        "held_out_count": run.held_out.count(),
        "withdrawn_count": lineage.withdrawn_counts([run])[run.id],
        "curve_count": run.curves.count(),
        "most_curves": MOST_CURVES,
    }


@page(Role.ADMIN)
def losses(request: Request, id: int) -> HttpResponse:
    curves = get_object_or_404(TrainingRun, id=id).curves.values_list("name", "points")
    return JsonResponse({"losses": drawing.figure(list(curves.reverse()[:MOST_CURVES])[::-1])})


@page(Role.SUPERVISOR)
def version(request: Request, id: int) -> HttpResponse:
    """Its labels of one `?use=`, and the people behind them."""
    run = get_object_or_404(TrainingRun.objects.select_related("version"), version=id)
    use = next((use for use in Use if use == request.GET.get("use")), Use.LEARNED)
    chosen = lineage.labels(run, use)
    # The page is chosen by id alone, so that no other row is joined or sorted.
    listed = paged(request, chosen.values_list("id", flat=True), 25)
    shown = Label.objects.filter(id__in=list(listed))
    approvers = lineage.approvers(shown)
    files = Excerpt.objects.filter(label=OuterRef("id")).values(
        name=Coalesce("capture__name", "origin__name")
    )
    rows = shown.select_related("machine", "author").prefetch_related("faults")
    rows = rows.annotate(file=Subquery(files[:1]))
    counts = {
        Use.LEARNED: run.learned.count(),
        Use.HELD_OUT: run.held_out.count(),
        Use.WITHDRAWN: lineage.withdrawn_counts([run])[run.id],
    }
    context = {
        "run": run,
        "use": use,
        "counts": counts.items(),
        "withdrawn_count": counts[Use.WITHDRAWN],
        "page": listed,
        "rows": [(label, approvers.get(label.id)) for label in rows],
        "people": lineage.people(chosen),
    }
    return render(request, "models/lineage.html", context)


@page(Role.SUPERVISOR)
def label(request: Request, id: int) -> HttpResponse:
    """Its evidence. Only readings that raised no alarm have no page of their own."""
    label = get_object_or_404(Label.objects.select_related("machine", "review"), id=id)
    if label.review:
        return redirect("alarm", label.review.alarm_id)
    excerpt = label.excerpts.first()
    if excerpt and excerpt.capture_id:
        return redirect("clip", excerpt.capture_id)
    context = {
        "label": label,
        "origin": excerpt and excerpt.origin,
        "stored": excerpt and excerpt.source.span(),
    }
    return render(request, "models/label.html", context)


@page(Role.SUPERVISOR)
def timeline(request: Request, id: int) -> HttpResponse:
    """The very readings that it covers: other examples may have been given the same times."""
    label = get_object_or_404(Label, id=id, kind=Kind.SENSORS)
    if not (excerpts := list(label.excerpts.all())):
        raise Http404
    stored, clock = excerpts[0].source, timelines.plant_clock()
    span = timelines.span_within(request.GET, (label.start.timestamp(), label.end.timestamp()))
    channels = list(label.machine.channels.all()[: timelines.MOST_CHANNELS])
    strips = timelines.channels(stored, channels, span, clock)
    covered = [excerpt.extent for excerpt in excerpts] if len(excerpts) > 1 else []
    return timelines.figure(strips, clock, span, covered)
