from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import BigIntegerField, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from feedback.reports import trail as service
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import PeriodForm
from harken.pages.reports.sheets import Row, Sheet, timed
from plant.models import Action, AuditEntry, Machine, Role, User

SHOWN = 50
LAST_ID = BigIntegerField.MAX_BIGINT
# By action or else by type of subject: its route, whether that takes the id, and who may open it.
PAGES = {
    Action.AREA_CHANGED: ("setup-areas", False, Role.ADMIN),
    Action.NOTIFICATIONS_CHANGED: ("notifications", False, Role.ADMIN),
    Action.CONNECTION_CHANGED: ("connections", False, Role.ADMIN),
    Action.TAUGHT: ("teach", False, Role.OPERATOR),
    Action.LOOKED_AGAIN: ("second-look", False, Role.SUPERVISOR),
    "user": ("setup-person", True, Role.ADMIN),
    "agent": ("setup-agents", False, Role.ADMIN),
    "devicekey": ("setup-keys", False, Role.ADMIN),
    "alarm": ("alarm", True, Role.OPERATOR),
    "miss": ("miss", True, Role.OPERATOR),
    "spotcheck": ("spot-checks", False, Role.OPERATOR),
    "rebaseline": ("rebaseline", True, Role.SUPERVISOR),
    "faulttype": ("fault-types", False, Role.SUPERVISOR),
    "plantcosts": ("costs", False, Role.SUPERVISOR),
    "trainingrun": ("run", True, Role.ADMIN),
    "schedule": ("schedules", False, Role.ADMIN),
    "modelversion": ("models", False, Role.ADMIN),
    "retention": ("setup-system", False, Role.ADMIN),
    "housekeeping": ("setup-system", False, Role.ADMIN),
    "log": ("logs", False, Role.ADMIN),
    "import": ("tables", False, Role.ADMIN),
}


class FilterForm(PeriodForm):
    person = forms.IntegerField(label=_("Person"), required=False, min_value=0, max_value=LAST_ID)
    machine = forms.IntegerField(label=_("Machine"), required=False, min_value=1, max_value=LAST_ID)
    action = forms.ChoiceField(label=_("Action"), required=False, choices=Action)
    text = forms.CharField(label=_("Text"), required=False, max_length=200)
    before = forms.IntegerField(required=False, min_value=1, max_value=LAST_ID)


@page(Role.SUPERVISOR)
def trail(request: Request) -> HttpResponse:
    """Paged by entry, not by number: nothing is counted, and new entries shift no page."""
    context: dict[str, Any] = {
        "people": [(str(id), name) for id, name in _named(User, "username")],
        "machines": [(str(id), name) for id, name in _named(Machine, "name")],
        "actions": sorted(Action.choices, key=lambda choice: str(choice[1])),
        "filtered": any(request.GET.get(n) for n in FilterForm.base_fields.keys() - {"before"}),
    }
    with attempt(request) as outcome:
        entries = list(_asked_for(request)[: SHOWN + 1])
        context["entries"] = [(entry, _link(entry, request.user)) for entry in entries[:SHOWN]]
        context["older"] = entries[SHOWN - 1].id if entries[SHOWN:] else None
    return render(request, "reports/audit.html", context, status=outcome.status)


@page(Role.SUPERVISOR)
def sheet(request: Request) -> Any:
    return Sheet("audit", _rows(_asked_for(request)))


def _asked_for(request: Request) -> QuerySet[AuditEntry]:
    found = service.entries(by=request.user, **cleaned(FilterForm(request.GET)))
    return found.select_related("actor", "machine")


def _named(model: type[User] | type[Machine], field: str) -> QuerySet[Any, Any]:
    return model.objects.order_by(field).values_list("id", field)


def _link(entry: AuditEntry, reader: User) -> str:
    """To what it is about, or else to its machine."""
    if known := PAGES.get(entry.action) or PAGES.get(entry.subject_type):
        route, takes_id, role = known
        if reader.has_role(role):
            return reverse(route, args=[entry.subject_id] if takes_id else [])
    return reverse("machine", args=[entry.machine_id]) if entry.machine_id else ""


def _rows(entries: QuerySet[AuditEntry]) -> Iterator[Row]:
    yield [
        *(_("Entry"), timed(str(_("When"))), _("Who"), _("Action"), _("Machine")),
        *(_("About"), _("Number"), _("Detail")),
    ]
    actions = {value: str(label) for value, label in Action.choices}
    columns = entries.values_list(
        *("id", "at", "actor__username", "action", "machine__name"),
        *("subject_type", "subject_id", "detail"),
    )
    for id, at, who, action, *rest in columns.iterator():
        yield [id, at, who or "Harken", actions.get(action, action), *rest]
