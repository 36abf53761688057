from django.http import HttpResponse
from django.shortcuts import render

from harken.pages.base import Request, page


@page()
def account(request: Request) -> HttpResponse:
    return render(request, "setup/account.html")
