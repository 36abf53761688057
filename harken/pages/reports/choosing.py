"""What a report's address asks for."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from feedback.reports.scope import Period, Scope
from harken.pages.base import Request, cleaned
from harken.pages.forms import PeriodForm
from ml_core.errors import Refusal
from plant.models import Machine

LENGTHS = {
    "8h": (timedelta(hours=8), _("8 hours")),
    "12h": (timedelta(hours=12), _("12 hours")),
    "24h": (timedelta(hours=24), _("24 hours")),
    "7d": (timedelta(days=7), _("7 days")),
    "30d": (timedelta(days=30), _("30 days")),
    "90d": (timedelta(days=90), _("90 days")),
    "365d": (timedelta(days=365), _("Year")),
}


class ScopeForm(PeriodForm):
    last = forms.ChoiceField(label=_("Period"), choices=[(n, n) for n in LENGTHS], required=False)
    area = forms.CharField(label=_("Area"), required=False)


def chosen(request: Request, usual: str) -> Scope:
    asked = cleaned(ScopeForm(request.GET))
    if asked["area"] and asked["area"] not in Machine.objects.areas():
        raise Refusal(_("No machine is in the area %(area)s.") % asked)
    if asked["start"]:
        return Scope(Period.between(asked["start"], asked["end"]), asked["area"])
    if asked["end"]:
        raise Refusal(_("Say when the period starts."))
    return Scope(Period.last(LENGTHS[asked["last"] or usual][0]), asked["area"])


def choices(request: Request, offered: Sequence[str], usual: str) -> dict[str, Any]:
    """For reports/choose.html."""
    other = "start" in request.GET or "end" in request.GET
    return {
        "lengths": [(name, LENGTHS[name][1]) for name in offered],
        "last": "" if other else request.GET.get("last") or usual,
        "areas": Machine.objects.areas(),
    }
