"""When each kind retrains by itself."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from feedback.models import Schedule
from feedback.versions import runs, schedules
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import KindForm
from plant.models import Role


class ScheduleForm(KindForm):
    day = forms.ChoiceField(label=gettext_lazy("Day"), choices=Schedule.Day)
    hour = forms.TypedChoiceField(
        label=gettext_lazy("Time"), coerce=int, choices=[(h, f"{h:02}:00") for h in range(24)]
    )
    after_labels = forms.IntegerField(
        label=gettext_lazy("After this many new labels"),
        required=False,
        min_value=1,
        max_value=schedules.MOST_LABELS,
        widget=forms.NumberInput({"placeholder": gettext_lazy("Never")}),
    )


@page(Role.ADMIN)
def settings(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            saved = schedules.change(**cleaned(ScheduleForm(request.POST)), by=request.user)
            messages.success(request, _("Saved. %(when)s") % {"when": saved})
            return redirect("schedules")

    rows = [
        {
            "schedule": each,
            "form": ScheduleForm(
                request.POST if request.POST.get("kind") == each.kind else None,
                initial=vars(each),
                auto_id=f"{each.kind}-%s",
            ),
            "new_count": schedules.new_labels(each.kind),
            "paused": schedules.is_paused(each),
        }
        for each in schedules.listed()
    ]
    context = {"rows": rows, "memory_limit": runs.memory_limit()}
    return render(request, "models/schedules.html", context, status=outcome.status)
