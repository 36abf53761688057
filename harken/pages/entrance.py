"""Signing in, and what becomes of those who have not."""

from typing import Any

from django.conf import settings
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import LoginView, LogoutView
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import path

from harken.rates import Rate
from plant import first_admin, keys

# By address. django-axes counts for each name, so it would let a guesser try every name in turn.
wrong_passwords = Rate(100, span_s=300)


class LoginRequired(LoginRequiredMiddleware):
    """A device is told no. Sent to the sign-in page, it would take that for success."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> HttpResponseRedirect:
        if keys.bearer(request.headers.get("Authorization", "")):
            raise keys.only_sends()
        return super().handle_no_permission(request, view_func)


class Login(LoginView):
    template_name = "login.html"

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(**given, has_provider=bool(settings.OIDC_ISSUER))

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if wrong_passwords.is_spent(request.META["REMOTE_ADDR"]):
            return render(request, settings.AXES_LOCKOUT_TEMPLATE, status=429)
        return super().post(request, *args, **kwargs)

    def form_invalid(self, form: Any) -> HttpResponse:
        wrong_passwords.count(self.request.META["REMOTE_ADDR"])
        return super().form_invalid(form)


class ProviderBackend(ModelBackend):
    """Django asks it for the person on each request, which needs neither library nor provider."""

    def authenticate(self, request: Any, *, nonce: str, code_verifier: str) -> Any:  # type: ignore[override]
        from harken import provider

        return provider.Exchange().authenticate(request, nonce=nonce, code_verifier=code_verifier)


@login_not_required
def through_provider(request: HttpRequest, returning: bool) -> HttpResponse:
    """It is reached by a link: the policy's `form-action` would stop a form's redirect."""
    if not settings.OIDC_ISSUER or first_admin.is_awaited():  # an operator would shut the admin out
        raise Http404
    from harken import provider

    return provider.step(provider.Returning if returning else provider.Leaving, request)


urlpatterns = [
    path("login/", Login.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("login/oidc/", through_provider, {"returning": False}, name="provider"),
    path("login/oidc/callback/", through_provider, {"returning": True}, name="provider-callback"),
]
