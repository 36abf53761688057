from django.http import HttpResponse
from django.shortcuts import render

from harken.pages.base import Request, page


@page()
def handover(request: Request) -> HttpResponse:
    return render(request, "base.html")
