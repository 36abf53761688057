from django.http import HttpResponse
from django.shortcuts import render

from harken.pages.base import Request, page
from plant.models import Role


@page(Role.ADMIN)
def start(request: Request) -> HttpResponse:
    return render(request, "setup/start.html")
