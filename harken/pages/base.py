"""What the views share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from plant import events, people
from plant.errors import Conflict
from plant.models import Role, User


class Request(HttpRequest):
    """A request from someone who is signed in."""

    user: User
    event_number: int


View = Callable[..., HttpResponse]
Decisions = dict[str, tuple[Callable[..., None], type, Any]]  # by button: service, form and thanks


def page(role: Role = Role.OPERATOR) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(request: Request, **kwargs: Any) -> HttpResponse:
            people.require(request.user, role)
            # Read before the view reads anything, so that no change falls between page and socket.
            request.event_number = events.latest_number()
            try:
                return view(request, **kwargs)
            except Refusal as refusal:  # of an address, not of a form that could be shown again
                raise BadRequest(str(refusal)) from refusal

        return guarded

    return decorate


@dataclass
class Attempt:
    status: int = 200


@contextmanager
def attempt(request: Request) -> Iterator[Attempt]:
    """Turn a service's refusal into a message, so that the page can be shown again as typed."""
    outcome = Attempt()
    try:
        yield outcome
    except (Refusal, PermissionDenied) as refusal:
        messages.error(request, str(refusal))
        statuses: dict[type, int] = {Conflict: 409, PermissionDenied: 403}
        outcome.status = statuses.get(type(refusal), 400)


def cleaned(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        raise Refusal(
            " ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
        )
    return form.cleaned_data


def no_button() -> Refusal:
    return Refusal(_("Choose one of the buttons."))


def decided(request: Request, decisions: Decisions) -> HttpResponse:
    if not (chosen := decisions.get(request.POST.get("action", ""))):
        raise no_button()
    decide, form, done = chosen
    decide(by=request.user, **cleaned(form(request.POST)))
    messages.success(request, done)
    return redirect(request.get_full_path())


def paged(request: Request, rows: QuerySet[Any] | list[Any], size: int = 50) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))
