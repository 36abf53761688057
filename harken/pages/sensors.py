"""The sensor side of a machine's page, and the pages for its channels and its baseline."""

import json
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np
from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Max, Min
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from detection.models import Alarm, ModelVersion, Prediction
from feedback.baselines import learning, rebaselining
from feedback.labelling import healthy
from feedback.models import Label
from harken.pages import evidence, timelines
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.care.forms import ProposalForm
from harken.pages.forms import ChannelForm, LabelForm
from ml_core import storage
from ml_core.examples import Span, canonical
from ml_core.results import Kind, iso
from ml_core.sensors import quality
from plant import channels
from plant.models import KINDS, Channel, Machine, Role
from plant.stored import Stored

RANGES = {
    3600: gettext_lazy("Hour"),
    86_400: gettext_lazy("Day"),
    7 * 86_400: gettext_lazy("Week"),
    31 * 86_400: gettext_lazy("Month"),
    100 * 366 * 86_400: gettext_lazy("All"),
}
USUAL_ROWS = 400  # the shortest range that holds these is shown first
RECENT_ROWS = 30  # a channel with no value in these has no latest value
MOST_CELLS_SURVEYED = 5_000_000  # while a page waits


def overview(
    request: Request, machine: Machine, live: ModelVersion | None
) -> dict[str, Any] | None:
    """What the machine's page shows of its sensors, if it has any."""
    stored = Stored(machine.id)
    if not (whole := stored.span()):
        return None
    spacing_s = stored.spacing_s()
    fitting = next((s for s in RANGES if s >= USUAL_ROWS * spacing_s), max(RANGES))
    last_s = next((s for s in RANGES if str(s) == request.GET.get("last")), fitting)
    known = list(machine.channels.all())
    recent = stored.table((whole[1] - RECENT_ROWS * max(spacing_s, 10), whole[1]))
    latest = [
        column[~np.isnan(column)][-1:] for column in recent.columns([c.name for c in known]).T
    ]
    return {
        "ranges": RANGES.items(),
        "last_s": last_s,
        "follows": last_s <= fitting,
        "newest_s": whole[1],
        "channels": [(c, v[0] if len(v) else None) for c, v in zip(known, latest, strict=True)],
        "unlearned": _unlearned(machine, live, known),
        "plotted": timelines.chosen(request, known),
        "most_plotted": timelines.MOST_CHANNELS,
        "whole": whole,
    }


def _unlearned(
    machine: Machine, version: ModelVersion | None, known: list[Channel]
) -> list[Channel]:
    """The channels that the live version has never seen."""
    if version:
        with suppress(OSError, ValueError):  # a damaged model is reported as a data problem
            grids = json.loads((version.folder / storage.MANIFEST).read_bytes())["grids"]
            learned = set(map(canonical, grids[machine.key]["channels"]))
            return [channel for channel in known if channel.key not in learned]
    return []


def around(problem: Alarm) -> str:
    """The query of a timeline that shows a problem begin, in the channels that it names."""
    stored = Stored(problem.machine_id)
    if problem.kind != Kind.SENSORS or not (whole := stored.span()):
        return ""
    began_s, reach_s = (
        min(problem.started_at.timestamp(), whole[1]),
        USUAL_ROWS * stored.spacing_s(),
    )
    known = list(problem.machine.channels.all())
    named = [c.id for c in known if c.name in problem.problem] or [c.id for c in known[:3]]
    query: dict[str, Any] = {
        "start": iso(began_s - reach_s),
        "end": iso(began_s + reach_s),
        "channel": named,
    }
    return urlencode(query, doseq=True)


@page()
def window(request: Request, id: int) -> HttpResponse:
    prediction = get_object_or_404(Prediction, id=id, kind=Kind.SENSORS)
    return render(request, "window.html", {"evidence": evidence.of(prediction)})


@page(Role.ADMIN)
def settings(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    forms = [ChannelForm(request.POST, channel) for channel in machine.channels.all()]
    with attempt(request) as outcome:
        if request.method == "POST":
            context = {form.channel.id for form in forms if form.channel.context}
            with transaction.atomic():
                # A channel that appeared after the page was opened is not on it.
                for form in (form for form in forms if form.add_prefix("unit") in request.POST):
                    channels.describe(form.channel, by=request.user, **cleaned(form))
            said = [_("Saved. Limits apply from the next reading.")]
            marked = {form.channel.id for form in forms if form.channel.context}
            if marked != context and machine.deployments.filter(kind=Kind.SENSORS).exists():
                said.append(_("The change of context applies once you retrain, under Models."))
            messages.success(request, " ".join(said))
            return redirect("machine", id)
    page = {"machine": machine, "forms": forms}
    return render(request, "channels.html", page, status=outcome.status)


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
