"""A machine's readings over time, and an import's, as one figure that can be zoomed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from django.db.models import Count, F, Max
from django.db.models.functions import Floor
from django.http import Http404, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import folds
from explain.figures import parts, timeline
from explain.figures.parts import Clock, Strip
from feedback.labelling import healthy, labels, placing
from harken.pages.base import Request, cleaned, page
from harken.pages.forms import SpanForm
from ml_core import spans
from ml_core.errors import Refusal
from ml_core.examples import Span
from ml_core.results import Kind
from plant.models import Channel, Import, Machine, Role
from plant.stored import Stored

STRETCHES = 700  # across a plot
USUAL_CHANNELS, MOST_CHANNELS = 6, 12
MOST_SHADED = 200


@page()
def of_machine(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    stored, clock = Stored(machine.id), Clock(timezone.get_current_timezone())
    kinds = [kind for kind in Kind if kind in request.GET.getlist("kind", [Kind.SENSORS])]
    if not (held := [span for kind in kinds if (span := healthy.stored_span(machine, kind))]):
        raise Http404
    whole = min(span[0] for span in held), max(span[1] for span in held)
    span = span_within(request.GET, whole, or_whole="lenient" in request.GET)
    strips = scores(machine, kinds, span, clock)
    if Kind.SENSORS not in kinds:
        return figure(strips, clock, span, labels.in_alarm(machine))
    if machine.blocks.filter(end_s__gte=span[0], start_s__lte=span[1]).exists():
        strips += channels(stored, chosen(request, list(machine.channels.all())), span, clock)
    return figure(strips, clock, span, healthy.doubts(machine))


@page(Role.ADMIN)
def of_import(request: Request, id: int) -> HttpResponse:
    """Before it joins a machine. The channels that its suspect stretches name come first."""
    table = get_object_or_404(Import, id=id, status=Import.Status.READY)
    stored, clock = Stored.of(table), Clock(timezone.get_current_timezone())
    named = [name for suspect in (table.quality or {})["suspects"] for name in suspect["channels"]]
    columns = sorted(table.units, key=lambda column: -named.count(column[0]))[:USUAL_CHANNELS]
    span = asked_span(request, stored)
    strips = channels(stored, [Channel(name=n, unit=unit) for n, unit in columns], span, clock)
    return figure(strips, clock, span, healthy.suspects(table))


def chosen(request: Request, known: Sequence[Channel]) -> list[Channel]:
    asked = [c for c in known if str(c.id) in request.GET.getlist("channel")]
    return asked[:MOST_CHANNELS] or list(known[:USUAL_CHANNELS])


def asked_span(request: Request, stored: Stored) -> Span:
    """`?start=&end=` on the plant's clock, or the `?last=` seconds, or all that there is."""
    if not (whole := stored.span()):
        raise Http404
    return span_within(request.GET, whole)


def span_within(typed: QueryDict, whole: Span, or_whole: bool = False) -> Span:
    asked = cleaned(SpanForm(typed))
    start_s = whole[1] - asked["last"] if asked["last"] else whole[0]
    start_s = asked["start"].timestamp() if asked["start"] else start_s
    end_s = asked["end"].timestamp() + 0.999999 if asked["end"] else whole[1]  # all of its second
    if end_s < start_s:
        raise Refusal(_("The end must come after the start."))
    if end_s < whole[0] or whole[1] < start_s:
        if or_whole:
            return whole
        raise Refusal(_("There is no data in that time."))
    return max(start_s, whole[0]), min(end_s, whole[1])


def scores(machine: Machine, kinds: Sequence[Kind], span: Span, clock: Clock) -> list[Strip]:
    strips = _verdicts(machine, span, clock) if Kind.SENSORS in kinds else []
    titles = {Kind.SOUND: _("How unusual it sounds"), Kind.PHOTO: _("How unusual its parts look")}
    for kind in (kind for kind in kinds if kind in titles):
        within = placing.verdicts(machine, span).filter(kind=kind, score__isnull=False)
        rows = within.order_by("end").values_list("end", "score")
        found = np.array([(end.timestamp(), score) for end, score in rows.iterator()])
        folded = folds.scores(machine.predictions.filter(kind=kind), span)
        found = np.vstack([found.reshape(-1, 2), *(np.c_[f.ends_s, f.values] for f in folded)])
        if len(found := found[found[:, 0].argsort()]):
            stretch = (found[:, 0] - span[0]) * STRETCHES // max(span[1] - span[0], 1)
            firsts = np.flatnonzero(np.diff(stretch, prepend=-1))
            worst = np.maximum.reduceat(found[:, 1], firsts)
            strips.append(timeline.scores(found[firsts, 0], worst, clock, titles[kind]))
    return strips


def _verdicts(machine: Machine, span: Span, clock: Clock) -> list[Strip]:
    """For each stretch, the worst score and the commonest state."""
    width_s = max((span[1] - span[0]) / STRETCHES, 1e-3)
    within = machine.predictions.filter(kind=Kind.SENSORS, end_s__range=span).order_by()
    stretch = Floor((F("end_s") - span[0]) / width_s)
    found = within.values_list(stretch, "state").annotate(Count("id"), Max("end_s"), Max("score"))
    stretches: dict[int, list[tuple[int, str, float, float | None]]] = {}
    for number, state, count, end_s, score in found:
        stretches.setdefault(int(number), []).append((count, state, end_s, score))
    for state, _limit, ends_s, held in folds.scores(
        machine.predictions.filter(kind=Kind.SENSORS), span
    ):
        numbers = np.floor((ends_s - span[0]) / width_s).astype(int)
        cuts = np.flatnonzero(np.diff(numbers)) + 1
        for a, b in pairwise([0, *cuts, len(numbers)]):
            part = b - a, state, ends_s[b - 1], held[a:b].max()
            stretches.setdefault(numbers[a], []).append(part)
    if not stretches:
        return []
    groups = [stretches[number] for number in sorted(stretches)]
    times_s = np.array([max(row[2] for row in group) for group in groups])
    worst = np.array([np.fmax.reduce(np.array([row[3] for row in g], float)) for g in groups])
    states = [max(g, key=lambda a: sum(b[0] for b in g if b[1] == a[1]))[1] for g in groups]
    strips = [timeline.states(times_s, states, clock)] if any(states) else []
    return strips + ([] if np.isnan(worst).all() else [timeline.scores(times_s, worst, clock)])


def channels(stored: Stored, of: Sequence[Channel], span: Span, clock: Clock) -> list[Strip]:
    envelope = stored.envelope(span, [channel.name for channel in of], STRETCHES)
    times = clock(envelope.times_s.tolist())
    return [
        timeline.channel(c.name, c.unit, times, lows, highs, (c.low, c.high))
        for c, lows, highs in zip(of, envelope.lows.T, envelope.highs.T, strict=True)
    ]


def figure(strips: list[Strip], clock: Clock, span: Span, doubts: Sequence[Span]) -> HttpResponse:
    near = spans.joined(doubts, (span[1] - span[0]) / STRETCHES)
    shaded = [(max(a, span[0]), min(b, span[1])) for a, b in near if a <= span[1] and b >= span[0]]
    drawn = parts.stacked(strips or [Strip("", [])], clock, span, shaded[-MOST_SHADED:])
    drawn["layout"]["uniformtext"] = {"minsize": 11, "mode": "hide"}
    return JsonResponse({"timeline": drawn})
