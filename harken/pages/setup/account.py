"""Anyone's own password and API tokens."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from harken.pages.base import Request, attempt, cleaned, page
from harken.pages.setup.forms import NameForm, OwnPasswordForm, TokenForm
from harken.rates import Rate
from ml_core.errors import Refusal
from plant import people

tries = Rate(10, span_s=300)  # at the present password, by whoever has found a page left open


@page()
def account(request: Request) -> HttpResponse:
    user, secret = request.user, ""
    with attempt(request) as outcome:
        match request.POST.get("action"):
            case "issue":  # no redirect follows, as the token would have to be kept for it
                secret = people.issue_token(user, **cleaned(NameForm(request.POST)), by=user)
            case "revoke":
                people.revoke_tokens(user, cleaned(TokenForm(request.POST))["token"], by=user)
                messages.success(request, _("Revoked the token."))
                return redirect("account")
            case "password":
                form = cleaned(OwnPasswordForm(request.POST))
                if tries.is_spent(str(user.id)):
                    raise Refusal(_("Too many tries. Try again in five minutes."))
                tries.count(str(user.id))
                people.change_own_password(user, form["current"], form["password"])
                update_session_auth_hash(request, user)
                messages.success(request, _("Changed. You are signed out everywhere else."))
                return redirect("account")
    context = {
        "tokens": user.tokens.order_by("id"),
        "secret": secret,
        "typed": {} if secret else request.POST,
    }
    return render(request, "setup/account.html", context, status=outcome.status)
