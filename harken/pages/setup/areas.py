from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from detection import areas
from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.setup.forms import MergeAreasForm, RenameAreaForm
from plant.models import Role


@page(Role.ADMIN)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            if request.POST.get("action") == "merge":
                areas.merge(**cleaned(MergeAreasForm(request.POST)), by=request.user)
                messages.success(request, _("Merged the two areas."))
            else:
                areas.rename(**cleaned(RenameAreaForm(request.POST)), by=request.user)
                messages.success(request, _("Renamed the area."))
            return redirect("setup-areas")

    counts = areas.counts()
    context = {"counts": counts.items(), "areas": list(filter(None, counts)), "typed": request.POST}
    return render(request, "setup/areas.html", context, status=outcome.status)
