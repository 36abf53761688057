"""The page at which the first admin is made."""

from typing import cast

from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from harken.pages.base import Request, attempt, cleaned
from harken.pages.setup.forms import LoginForm
from plant import first_admin


@login_not_required
def welcome(request: HttpRequest) -> HttpResponse:
    if not first_admin.is_awaited():
        return redirect("setup")
    first_admin.require(code := request.GET.get("code", ""))
    with attempt(cast(Request, request)) as outcome:
        if request.method == "POST":
            admin = first_admin.claim(code, **cleaned(LoginForm(request.POST)))
            auth.login(request, admin, "django.contrib.auth.backends.ModelBackend")
            return redirect("setup")
    return render(request, "setup/welcome.html", {"typed": request.POST}, status=outcome.status)
