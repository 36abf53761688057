from django.http import HttpResponse
from django.shortcuts import render

from harken.pages.base import Request, page, paged
from plant.models import AuditEntry, Role


@page(Role.SUPERVISOR)
def trail(request: Request) -> HttpResponse:
    entries = AuditEntry.objects.select_related("actor", "machine")
    return render(request, "reports/audit.html", {"page": paged(request, entries)})
