"""The costs page: a change is replayed on the plant's past before it can be saved."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from detection import costs
from detection.costs import Sheet
from detection.models import Deployment
from feedback.replaying import proposals, replays
from harken.pages.base import Request, attempt, cleaned, page
from plant import faults
from plant.models import FaultType, Machine, Role


class Figure(forms.NumberInput):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        """Without Django's templates, which take most of the page's time with 500 machines."""
        html = '<input type=number step=any name="{}" value="{}" aria-label="{}" placeholder="{}">'
        return format_html(
            html, name, value or "", self.attrs["aria-label"], self.attrs["placeholder"]
        )


class CostsForm(forms.Form):
    def __init__(self, typed: QueryDict, now: Sheet) -> None:
        super().__init__(typed or None)
        self.now = now
        self.faults = list(faults.in_use())
        self.machines = list(Machine.objects.prefetch_related("deployments"))
        self._add("false_alarm", _("A false alarm"), now.false_alarm)
        self._add("miss", _("Missing a fault"), now.miss)
        for fault in self.faults:
            self._add(
                f"fault-{fault.id}",
                _("Missing %s") % fault,
                now.by_fault.get(fault.name),
                _("as above"),
            )
        for machine in self.machines:
            self._add(
                f"machine-{machine.id}", _("Criticality of %s") % machine, machine.criticality, "1"
            )
            for each in machine.deployments.all():
                label = _("Alarms a week of %s") % f"{machine}, {each.get_kind_display()}"
                self._add(f"rate-{each.id}", label, each.alarms_per_week, _("as learned"))

    def _add(self, name: str, label: str, value: float | None, empty: str = "") -> None:
        shown = None if value is None else f"{value:.12g}"
        field = forms.FloatField(
            label=label,
            initial=shown,
            required=not empty,
            min_value=1e-6,
            max_value=1e12,
            widget=Figure,
        )
        field.widget.attrs |= {"aria-label": label, "placeholder": empty}
        self.fields[name] = field

    def sheet(self) -> Sheet:
        """As typed. What was added to the plant since the page was opened stays as it is."""
        typed, now = cleaned(self), self.now

        def given(name: str, otherwise: Any) -> Any:
            return typed[name] if name in self.data else otherwise

        by_fault = {f.name: given(f"fault-{f.id}", f.miss_cost) for f in self.faults}
        return replace(
            now,
            false_alarm=typed["false_alarm"],
            miss=typed["miss"],
            by_fault={name: cost for name, cost in by_fault.items() if cost},
            criticality={m.id: given(f"machine-{m.id}", m.criticality) or 1 for m in self.machines},
            sensitivity={
                id: replace(old, alarms_per_week=given(f"rate-{id}", old.alarms_per_week))
                for id, old in now.sensitivity.items()
            },
        )

    def fault_rows(self) -> list[tuple[FaultType, Any]]:
        return [(fault, self[f"fault-{fault.id}"]) for fault in self.faults]

    def machine_rows(self) -> Iterator[tuple[Machine, Any, list[tuple[Deployment, Any]]]]:
        for machine in self.machines:
            rates = [(each, self[f"rate-{each.id}"]) for each in machine.deployments.all()]
            yield machine, self[f"machine-{machine.id}"], rates


@page(Role.SUPERVISOR)
def sheet(request: Request) -> HttpResponse:
    now = costs.sheet()
    form, proposal = CostsForm(request.POST, now), None
    with attempt(request) as outcome:
        if request.method == "POST":
            proposal = proposals.propose(now, form.sheet())
            if not proposal.pending and request.POST.get("save") == _fingerprint(
                now, proposal.sheet
            ):
                costs.save(proposal.sheet, by=request.user)
                messages.success(request, _("Saved. The costs apply from the next verdict on."))
                return redirect("costs")
            if "save" in request.POST:
                messages.info(
                    request,
                    _("Something has changed since you saw the effect. Look again."),
                )
    context = {
        "form": form,
        "waiting": replays.ask_for(),
        "proposal": proposal,
        "standing": proposal or proposals.propose(now, now),
        "fingerprint": proposal and _fingerprint(now, proposal.sheet),
    }
    return render(request, "costs.html", context, status=outcome.status)


def _fingerprint(now: Sheet, new: Sheet) -> str:
    """Of what was seen, so that neither later typing nor someone else's change is saved unseen."""
    return hashlib.sha256(repr((now, new)).encode()).hexdigest()
