from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from feedback.labelling import fault_types
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.forms import MergeForm, RenameForm
from ml_core.holdout import MIN_EPISODES
from plant import faults
from plant.models import Role


@page(Role.SUPERVISOR)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            if request.POST.get("action") == "merge":
                fault_types.merge(**cleaned(MergeForm(request.POST)), by=request.user)
                messages.success(request, _("Merged. The next retraining learns them as one."))
            else:
                fault_types.rename(**cleaned(RenameForm(request.POST)), by=request.user)
                messages.success(request, _("Renamed, on past alarms and labels too."))
            return redirect("fault-types")

    context = {
        "standings": fault_types.standings(list(faults.in_use())),
        "enough": MIN_EPISODES,
        "typed": request.POST,
    }
    return render(request, "fault_types.html", context, status=outcome.status)
