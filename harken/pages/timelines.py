"""A machine's readings over time, and an import's, as one figure that can be zoomed."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from django.db.models import Count, F, Max, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Floor
from django.http import Http404, HttpResponse, JsonResponse, QueryDict
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _

from detection import folds
from detection.models import Prediction
from explain.figures import parts, timeline
from explain.figures import trend as trends
from explain.figures.parts import Clock, Strip
from feedback.labelling import healthy, labels, placing
from feedback.reports.raised import Seconds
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
TREND_LENGTH = 1000


class Part(NamedTuple):
    """A stretch's verdicts in one operating state."""

    state: str
    verdicts: int
    end_s: float
    score: float  # the worst, or NaN


def plant_clock() -> Clock:
    return Clock(timezone.get_current_timezone())


@page()
def trend(request: Request, id: int) -> HttpResponse:
    kind = request.GET.get("kind", Kind.SOUND)
    fed = get_object_or_404(Machine, id=id).predictions.filter(kind=kind, history=False)
    latest = folds.Unfolded(fed)[:TREND_LENGTH][::-1]
    drawn = trends.figure(
        plant_clock()(each.end.timestamp() for each in latest),
        [each.score for each in latest],
        [each.threshold for each in latest],
        [each.score if each.flagged else None for each in latest],
    )
    return JsonResponse({"trend": drawn})


@page()
def of_machine(request: Request, id: int) -> HttpResponse:
    machine = get_object_or_404(Machine, id=id)
    stored, clock = Stored(machine.id), plant_clock()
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
    stored, clock = Stored.of(table), plant_clock()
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
    titles = {Kind.SOUND: _("How unusual it sounds"), Kind.PHOTO: _("How unusual its parts look")}
    strips = []
    for kind in sorted(kinds, key=lambda kind: kind != Kind.SENSORS):
        if not (stretches := _stretches(machine, kind, span)):
            continue
        times_s = np.array([max(part.end_s for part in parts) for parts in stretches])
        worst = np.array([np.fmax.reduce([part.score for part in parts]) for parts in stretches])
        if kind == Kind.SENSORS and any(states := list(map(_commonest, stretches))):
            strips.append(timeline.states(times_s, states, clock))
        if not np.isnan(worst).all():
            strips.append(timeline.scores(times_s, worst, clock, titles.get(kind, "")))
    return strips


def _stretches(machine: Machine, kind: Kind, span: Span) -> list[list[Part]]:
    """Those that have verdicts, in time order."""
    width_s, own = max((span[1] - span[0]) / STRETCHES, 1e-3), machine.predictions.filter(kind=kind)
    rows: QuerySet[Prediction] = own.filter(end_s__range=span)  # an index holds all that is asked
    at_s: Combinable = F("end_s")
    if kind != Kind.SENSORS:  # whose `end_s` is a place within the capture
        rows = placing.verdicts(machine, span).filter(kind=kind, score__isnull=False)
        at_s = Seconds("end")
    grouped = rows.order_by().values_list(Floor((at_s - span[0]) / width_s), "state")
    totals = grouped.annotate(Count("id"), last=Max(at_s), worst=Max("score"))
    found = defaultdict(list)
    for number, state, count, end_s, score in totals:
        found[int(number)].append(Part(state, count, end_s, np.nan if score is None else score))
    for state, _limit, ends_s, held in folds.scores(own, span):
        numbers = np.floor((ends_s - span[0]) / width_s).astype(int)
        cuts = (numbers[1:] != numbers[:-1]).nonzero()[0] + 1
        for a, b in pairwise([0, *cuts, len(numbers)]):
            found[numbers[a]].append(Part(state, b - a, ends_s[b - 1], held[a:b].max()))
    return [found[number] for number in sorted(found)]


def _commonest(parts: Sequence[Part]) -> str:
    counts = Counter[str]()
    for part in parts:
        counts[part.state] += part.verdicts
    return max(counts, key=counts.__getitem__)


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
