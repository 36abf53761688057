"""One machine's page."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from detection import status
from detection.models import Deployment, Prediction
from feedback.baselines import learning
from feedback.labelling import healthy
from feedback.models import Label, Rebaseline
from harken.pages import sensors
from harken.pages.base import Request, page, paged
from harken.pages.queue import with_summaries
from ml_core import captures
from ml_core.photos import weights
from ml_core.results import Kind
from plant.models import Capture, Channel, Machine

LATEST = 3  # of each list
LATELY = timedelta(days=30)


@page()
def machine(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    live = {each.kind: each for each in machine.deployments.select_related("version__run")}
    sensed = live.get(Kind.SENSORS)
    readings = sensors.overview(request, machine, sensed.version if sensed else None)
    captured = kinds_captured(machine)
    kinds = captured + [Kind.SENSORS] * bool(readings)
    stored = {kind: healthy.stored_span(machine, kind) for kind in captured if kind in live}
    trends = [(kind, bool(span)) for kind, span in stored.items()]
    stored[Kind.SENSORS] = readings["whole"] if readings else None
    first_runs = machine.runs.filter(first_baseline=True)
    troubles = machine.alarms.filter(data_problem=True, raised_at__gt=timezone.now() - LATELY)
    context = {
        "machine": machine,
        "status": status.of([machine])[0],
        "learning": [
            (learning.progress([machine], kind)[machine.id], first_runs.filter(kind=kind).first())
            for kind in kinds
            if kind not in live
        ],
        "deployments": [(d, healthy.standing(d, stored.get(Kind(k)))) for k, d in live.items()],
        "advice": weights.advice() if Kind.PHOTO in kinds and not weights.at_hand() else "",
        "knows_defects": Kind.PHOTO in live and _knows_faults(live[Kind.PHOTO]),
        "captured": captured,
        "trends": trends,
        "sensors": readings,
        "alarms": with_summaries(machine.alarms.all())[:5],
        "page": paged(request, machine.captures.all(), 10) if captured else None,
        "labels": machine.labels.accepted().tally(),
        "proposals": machine.rebaselines.filter(state=Rebaseline.State.OPEN).select_related("run"),
        "misses": machine.misses.filter(withdrawn_at=None)[:LATEST],
        "repairs": machine.repairs.all()[:LATEST],
        "windows": machine.maintenance.unfinished()[:LATEST],
        "troubles": troubles.count(),
    }
    return render(request, "machine.html", context)


def _knows_faults(live: Deployment) -> bool:
    learned = live.machine.labels.filter(learned_by__version=live.version_id)
    return learned.filter(statement__in=Label.FAULTY).exists()


def sends(kind: Kind) -> Q:
    """Whether a machine has had data of a kind. Captures have no index by kind."""
    own = {"machine": OuterRef("id")}
    if kind == Kind.SENSORS:
        return Q(Exists(Channel.objects.filter(**own)))
    unjudged = Capture.objects.filter(**own, kind=kind, verdict="")
    return Exists(Prediction.objects.filter(**own, kind=kind)) | Exists(unjudged)


def kinds_captured(machine: Machine) -> list[Kind]:
    one = Machine.objects.filter(id=machine.id)
    return [kind for kind in captures.KINDS if one.filter(sends(kind)).exists()]
