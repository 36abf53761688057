from collections.abc import Iterator
from typing import Any

from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from detection.models import Alarm
from feedback.reports import figures, raised
from feedback.reports.figures import Figures, Tally
from feedback.reports.raised import Outcome
from feedback.reports.scope import Scope
from harken.pages.base import Request, attempt, page
from harken.pages.reports import charts, choosing
from harken.pages.reports.sheets import Row, Sheet, timed
from plant.models import KINDS

OFFERED, USUAL = ("24h", "7d", "30d", "90d", "365d"), "7d"
# A year's list is made several times sooner with no other fields, and no machines or people.
LISTED = (
    *("data_problem", "kind", "problem", "faults", "alerted_limits", "priority", "alerts"),
    *("raised_at", "first_seen_at", "ended_at", "closed_at", "cause", "found", "action"),
)
NAMES = {
    "machine_name": F("machine__name"),
    "area": F("machine__area"),
    "assigned_to": F("assignee__username"),
    "closer": F("closed_by__username"),
}


@page()
def report(request: Request) -> HttpResponse:
    context = choosing.choices(request, OFFERED, USUAL)
    with attempt(request) as outcome:
        scope = choosing.chosen(request, USUAL)
        found = figures.of(scope)
        faults, data = charts.over_time(
            scope.period, found.faults.counts, found.data_problems.counts
        )
        context |= {"scope": scope, "figures": found, "fault_chart": faults, "data_chart": data}
    return render(request, "reports/figures.html", context, status=outcome.status)


@page()
def sheet(request: Request) -> Any:
    scope = choosing.chosen(request, USUAL)
    return Sheet("alarm-figures", _tables(scope, figures.of(scope)))


@page()
def alarms(request: Request) -> Any:
    return Sheet("alarms", _alarms(choosing.chosen(request, USUAL)))


def _tables(scope: Scope, found: Figures) -> Iterator[Row]:
    """One under another, with an empty row between."""
    faults, data, floods = found.faults, found.data_problems, found.floods
    overview: list[Row] = [
        [_("Measure"), _("Value")],
        [_("Area"), scope.area or _("Whole plant")],
        [timed(_("From")), scope.period.start],
        [timed(_("To")), scope.period.end],
        [timed(_("Rates counted from")), found.since],
        [_("Fault alarms a day"), faults.per_day],
        [_("Data problems a day"), data.per_day],
        [_("10-minute periods"), floods.periods],
        [_("Periods in flood"), floods.count],
        [_("Share in flood"), floods.share],
        [_("Most alarms in 10 minutes"), floods.peak],
    ]
    yield from [*overview, []]
    tallied = [
        *(_("Alarms"), _("Never acknowledged"), _("Median to acknowledge (s)")),
        *(_("90th percentile (s)"), _("Confirmed"), _("False"), _("Not decided")),
        _("Share confirmed, of those decided"),
    ]
    yield [_("Priority"), *tallied]
    yield from ([priority.label, *_cells(tally)] for priority, tally in found.by_priority)
    yield [_("All faults"), *_cells(faults.tally)]
    yield [_("Data problems"), *_cells(data.tally, judged=False)]
    for title, sort in ((_("Most fault alarms"), faults), (_("Most data problems"), data)):
        yield from [[], [title, _("Area"), _("Share of all"), *tallied]]
        for each in sort.offenders:
            yield [each.machine, each.machine.area, each.share, *_cells(each.tally, sort is faults)]
    yield from [[], [timed(_("From")), _("Fault alarms"), _("Data problems")]]
    yield from zip(scope.period.edges()[:-1], faults.counts, data.counts, strict=True)


def _cells(tally: Tally, judged: bool = True) -> Row:
    outcomes = [tally.confirmed, tally.false, tally.undecided, tally.share_confirmed]
    return [tally.count, tally.never_seen, tally.median_s, tally.slow_s, *outcomes * judged]


def _alarms(scope: Scope) -> Iterator[Row]:
    yield [
        *(_("Alarm"), _("Machine"), _("Area"), _("Type"), _("Signal"), _("What"), _("Priority")),
        *(_("Alerts"), _("State"), _("Outcome"), _("Assigned to")),
        *map(timed, (_("Raised"), _("Acknowledged"), _("Ended"), _("Closed"))),
        *(_("Seconds to acknowledge"), _("Closed by"), _("Cause"), _("Action")),
    ]
    kinds, priorities, states, outcomes = (
        {value: str(label) for value, label in choices}
        for choices in (KINDS, Alarm.Priority.choices, Alarm.State.choices, Outcome.choices)
    )
    types = _("Data problem"), _("Machine fault")
    rows = raised.within(scope).only(*LISTED).order_by("raised_at").annotate(**NAMES)
    for alarm in rows.iterator():
        fault, seen_at = not alarm.data_problem, alarm.first_seen_at
        yield [
            *(alarm.id, alarm.machine_name, alarm.area, types[fault], kinds[alarm.kind]),
            *(alarm.name, priorities[alarm.priority] if fault else None, alarm.alerts),
            *(states[alarm.state], outcomes[alarm.outcome] if fault else None, alarm.assigned_to),
            *(alarm.raised_at, seen_at, alarm.ended_at, alarm.closed_at),
            seen_at and round((seen_at - alarm.raised_at).total_seconds()),
            *(alarm.closer, alarm.finding, alarm.action),
        ]
