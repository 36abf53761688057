"""The sensor side of a machine's page, and the pages for its channels and a window."""

import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from detection.models import Alarm, ModelVersion, Prediction
from harken.pages import evidence, timelines
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import ChannelForm
from ml_core import storage
from ml_core.examples import canonical
from ml_core.results import Kind, iso
from plant import channels, machines
from plant.models import Channel, Machine, Role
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
        with suppress(OSError, ValueError, KeyError):  # a damaged model is a data problem
            learned = _learned(version.folder)[machine.key]
            return [channel for channel in known if channel.key not in learned]
    return []


@lru_cache(maxsize=32)  # a version's folder never changes, and an open page refreshes often
def _learned(folder: Path) -> dict[str, set[str]]:
    """The keys of each machine's channels."""
    grids = json.loads((folder / storage.MANIFEST).read_bytes())["grids"]
    return {key: set(map(canonical, grid["channels"])) for key, grid in grids.items()}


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
                machines.lock(id)
                # A channel that appeared after the page was opened is not on it.
                for form in (form for form in forms if form.add_prefix("unit") in request.POST):
                    if (typed := cleaned(form))["remove"]:
                        channels.remove(form.channel, by=request.user)
                    else:
                        channels.describe(form.channel, by=request.user, **typed)
            said = [_("Saved. Limits apply from the next reading.")]
            marked = {form.channel.id for form in forms if form.channel.context}
            if marked != context and machine.deployments.filter(kind=Kind.SENSORS).exists():
                said.append(_("The change of context applies once you retrain, under Models."))
            messages.success(request, " ".join(said))
            return redirect("machine", id)
    shown = {"machine": machine, "forms": forms}
    return render(request, "channels.html", shown, status=outcome.status)
