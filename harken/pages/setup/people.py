"""The list of logins, and one person's page."""

from django.contrib import messages
from django.db.models import Count
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from harken.pages.base import Request, attempt, cleaned, page, paged
from harken.pages.setup.forms import PasswordForm, PersonForm, RoleForm
from plant import people
from plant.models import Role, User


@page(Role.ADMIN)
def listing(request: Request) -> HttpResponse:
    with attempt(request) as outcome:
        if request.method == "POST":
            person = people.add(**cleaned(PersonForm(request.POST)), by=request.user)
            said = _("%(name)s can now sign in at %(address)s. Tell them their password.")
            address = request.build_absolute_uri("/")
            messages.success(request, said % {"name": person, "address": address})
            return redirect("setup-people")

    everyone = User.objects.annotate(token_count=Count("tokens"))
    context = {
        "page": paged(request, everyone.order_by("-is_active", Lower("username"))),
        "typed": request.POST,
    }
    return render(request, "setup/people.html", context, status=outcome.status)


@page(Role.ADMIN)
def person(request: Request, id: int) -> HttpResponse:
    person = get_object_or_404(User, id=id)
    with attempt(request) as outcome:
        if request.method == "POST":
            messages.success(request, _act(request, person) % {"name": person})
            gave_up_admin = person == request.user and not (person.is_admin and person.is_active)
            return redirect("plant" if gave_up_admin else request.path)
    context = {"person": person, "tokens": person.tokens.order_by("id")}
    return render(request, "setup/person.html", context, status=outcome.status)


def _act(request: Request, person: User) -> str:
    """Do what the button said, and say that it is done."""
    match request.POST.get("action"):
        case "disable":
            people.set_enabled(person, False, by=request.user)
            return _("%(name)s is signed out, and cannot sign in or use a token.")
        case "enable":
            people.set_enabled(person, True, by=request.user)
            return _("%(name)s can sign in again.")
        case "password":
            people.set_password(person, **cleaned(PasswordForm(request.POST)), by=request.user)
            return _("%(name)s has a new password.")
        case "revoke":
            people.revoke_tokens(person, by=request.user)
            return _("Revoked every token of %(name)s.")
    people.set_role(person, **cleaned(RoleForm(request.POST)), by=request.user)
    return _("Saved the role of %(name)s.")
