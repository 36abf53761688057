from collections.abc import Iterator
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from feedback.reports import handover
from feedback.reports.scope import Scope
from harken.pages.base import Request, attempt, page
from harken.pages.reports import choosing
from harken.pages.reports.sheets import Row, Sheet, timed

OFFERED, USUAL = ("8h", "12h", "24h"), "8h"
FEW, MOST = 8, 1000  # lines of a section: so that it fits two sheets of paper, and when asked


@page()
def report(request: Request) -> HttpResponse:
    context = choosing.choices(request, OFFERED, USUAL)
    with attempt(request) as outcome:
        scope = choosing.chosen(request, USUAL)
        most = MOST if "all" in request.GET else FEW
        context |= {
            "scope": scope,
            "standing": [_shown(section, most) for section in handover.standing(scope)],
            "happened": [_shown(section, most) for section in handover.happened(scope)],
        }
    return render(request, "reports/handover.html", context, status=outcome.status)


@page()
def sheet(request: Request) -> Any:
    return Sheet("handover", _rows(choosing.chosen(request, USUAL)))


def _shown(section: handover.Section, most: int) -> dict[str, Any]:
    lines, count = list(section.lines(most)), section.rows.count()
    return vars(section) | {"lines": lines, "count": count, "more": max(count - most, 0)}


def _rows(scope: Scope) -> Iterator[Row]:
    yield [
        *(_("Section"), _("Machine"), _("Area"), _("Alarm"), _("Priority"), _("What")),
        *(_("Detail"), _("State"), _("Who"), timed(_("When")), timed(_("Until"))),
    ]
    for section in handover.standing(scope) + handover.happened(scope):
        for line in section.lines():
            alarm = line.alarm
            priority = alarm.get_priority_display() if alarm and not alarm.data_problem else None
            yield [
                *(section.title, line.machine, line.machine.area, alarm and alarm.id, priority),
                *(line.what, line.detail, line.state, line.who, line.at, line.until),
            ]
