"""Each machine's edge agent: its last contact, what it judges by, and what it has yet to send."""

from dataclasses import dataclass

from django import forms
from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from detection import agents
from detection.models import Agent, Deployment, Export
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.tags import duration
from ml_core.results import Kind
from ml_core.sound import exported
from plant.models import Role


class AgentForm(forms.Form):
    agent = forms.ModelChoiceField(Agent.objects.all(), label=gettext_lazy("Agent"))


@dataclass(frozen=True)
class Row:
    agent: Agent
    live: int | None  # the machine's version
    troubles: list[str]


@page(Role.ADMIN)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            agent = cleaned(AgentForm(request.POST))["agent"]
            agents.remove(agent, by=request.user)
            messages.success(request, _("Removed the agent of %s.") % agent.machine)
            return redirect("setup-agents")
    live = Deployment.objects.filter(machine=OuterRef("machine"), kind=Kind.SOUND)
    export = Export.objects.filter(
        machine=OuterRef("machine"), version=OuterRef("live"), code=exported.fingerprint()
    )
    found = (
        Agent.objects.filter(machine__retired_at=None)
        .annotate(live=Subquery(live.values("version")), error=Subquery(export.values("error")))
        .select_related("machine")
    )
    rows = [Row(agent, agent.live, _troubles(agent, agent.error)) for agent in found]
    rows.sort(key=lambda row: (not row.agent.missed, not row.troubles, row.agent.machine.name))
    context = {"page": paged(request, rows, 25)}
    return render(request, "setup/agents.html", context, status=outcome.status)


def _troubles(agent: Agent, export_error: str | None) -> list[str]:
    found = [agent.trouble] if agent.trouble else []
    if agent.code != exported.fingerprint():
        found.append(_("It is of another release than this server. Install the same one there."))
    if export_error:
        found.append(_("The live version could not be packed for it: %s") % export_error)
    if error_s := agent.clock_error_s:
        wrong = _("Its clock is %s fast.") if error_s > 0 else _("Its clock is %s slow.")
        found.append(
            f"{wrong % duration(abs(error_s))} {_('The times of its clips are corrected.')}"
        )
    return found
