"""The groups of unknown alarms with their map, and one group with the form that names it."""

from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from detection.models import Alarm, Prediction
from explain.figures import groups as drawing
from feedback.reviewing import unknowns
from feedback.reviewing.unknowns import Family, Group, Member
from harken.pages import evidence
from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.forms import NamingForm
from ml_core.holdout import MIN_EPISODES
from plant import faults
from plant.models import Role

EXAMPLES = 3


@page(Role.SUPERVISOR)
def overview(request: Request) -> HttpResponse:
    families = unknowns.families()
    family = _asked(request, families)
    groups = unknowns.groups(family) if family else []
    context = {
        "families": [(each, _query(each), count) for each, count in families.items()],
        "family": family,
        "query": family and _query(family),
        "page": paged(request, groups, 10),
        "count": families.get(family, 0) if family else 0,
        "grouped": sum(len(group.members) for group in groups),
        "most": unknowns.MOST_GROUPED,
    }
    return render(request, "unknowns.html", context)


@page(Role.SUPERVISOR)
def chart(request: Request) -> HttpResponse:
    family = _asked(request, unknowns.families())
    titled = [
        (_("Group %d") % group.number, [_point(member) for member in group.members])
        for group in (unknowns.groups(family) if family else [])
    ]
    return JsonResponse({"map": drawing.scatter(titled)})


@page(Role.SUPERVISOR)
def group(request: Request, id: int) -> HttpResponse:
    """The group that an alarm is in now. Groups are not stored, so they have no ids."""
    family = Family.of(get_object_or_404(Alarm, id=id))
    back = f"{reverse('unknowns')}?{_query(family)}"
    with attempt(request) as outcome:
        if request.method == "POST":
            _name(request)
            return redirect(back)

    # Before the groups are read, so that an alarm that worsens meanwhile counts as changed.
    seen_through = Prediction.objects.aggregate(id=Max("id"))["id"]
    found = next((g for g in unknowns.groups(family) if id in (m.id for m in g.members)), None)
    context = {
        "alarm_id": id,
        "back": back,
        "group": found,
        "examples": _examples(found) if found else [],
        "seen_through": seen_through,
        "enough": MIN_EPISODES,
        "fault_types": faults.in_use(),
        "typed": request.POST,
        "ticked": [int(id) for id in request.POST.getlist("alarms") if id.isdecimal()],
    }
    return render(request, "group.html", context, status=outcome.status)


def _name(request: Request) -> None:
    form = cleaned(NamingForm(request.POST))
    passed_over = unknowns.name(**form, by=request.user)
    if count := len(form["alarms"]) - len(passed_over):
        said = ngettext(
            "%(count)d alarm is now “%(name)s”. Harken learns it at the next retraining.",
            "%(count)d alarms are now “%(name)s”. Harken learns them at the next retraining.",
            count,
        )
        name = " + ".join(faults.tidy(form["faults"]))
        messages.success(request, said % {"count": count, "name": name})
    if count := len(passed_over):
        said = ngettext(
            "%(count)d alarm was left alone, since it was answered or changed meanwhile: %(on)s.",
            "%(count)d alarms were left alone, since they were answered or changed meanwhile: "
            "%(on)s.",
            count,
        )
        on = ", ".join(sorted({alarm.machine.name for alarm in passed_over}))
        messages.warning(request, said % {"count": count, "on": on})


def _asked(request: Request, families: dict[Family, int]) -> Family | None:
    asked = Family(request.GET.get("kind", ""), request.GET.get("type", ""))
    return asked if asked in families else next(iter(families), None)


def _query(family: Family) -> str:
    return urlencode({"kind": family.kind, "type": family.machine_type})


def _point(member: Member) -> drawing.Point:
    return drawing.Point(member.signature, member.machine, reverse("alarm", args=[member.id]))


def _examples(group: Group) -> list[tuple[Member, evidence.Evidence]]:
    """The most typical alarm of each machine, and then the next most typical."""
    firsts = {member.machine: member.id for member in reversed(group.members)}
    chosen = sorted(group.members, key=lambda member: firsts[member.machine] != member.id)
    return [(m, evidence.of(Prediction.objects.get(id=m.shown_id))) for m in chosen[:EXAMPLES]]
