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
LINES = 36  # of each half of the handover, which fill about a sheet of paper
MOST = 200  # lines of a section that someone has unfolded


@page()
def report(request: Request) -> HttpResponse:
    context = choosing.choices(request, OFFERED, USUAL)
    with attempt(request) as outcome:
        scope = choosing.chosen(request, USUAL)
        unfolded = request.GET.getlist("all")
        context |= {
            "scope": scope,
            "standing": _shown(handover.standing(scope), unfolded),
            "happened": _shown(handover.happened(scope), unfolded),
        }
    return render(request, "reports/handover.html", context, status=outcome.status)


@page()
def sheet(request: Request) -> Any:
    return Sheet("handover", _rows(choosing.chosen(request, USUAL)))


def _shown(sections: list[handover.Section], unfolded: list[str]) -> list[dict[str, Any]]:
    """The longest sections are cut short, as far as it takes to fit the paper."""
    counts = [section.rows.count() for section in sections]
    few = max(n for n in range(LINES + 1) if sum(min(n, count) for count in counts) <= LINES)
    shown = []
    for section, count in zip(sections, counts, strict=True):
        folded = section.key not in unfolded
        lines = list(section.lines(few if folded else MOST))
        rest = {"lines": lines, "count": count, "more": max(count - len(lines), 0)}
        shown.append(vars(section) | rest | {"unfolding": [*unfolded, section.key] * folded})
    return shown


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
