"""Signing in through an OpenID Connect provider. Only `harken[oidc]` can import this."""

import logging
from functools import cache
from typing import Any

import jwt
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from mozilla_django_oidc import auth, views

from plant import people
from plant.models import User

CLOCK_ERROR_S = 60
ENDPOINTS = {  # the library's setting for each entry of the provider's description
    "OIDC_OP_AUTHORIZATION_ENDPOINT": "authorization_endpoint",
    "OIDC_OP_TOKEN_ENDPOINT": "token_endpoint",
    "OIDC_OP_USER_ENDPOINT": "userinfo_endpoint",
    "OIDC_OP_JWKS_ENDPOINT": "jwks_uri",
}
FAILURES = (requests.RequestException, jwt.PyJWTError, SuspiciousOperation, KeyError)

log = logging.getLogger(__name__)


@cache
def description(issuer: str) -> dict[str, Any]:
    """Fetched on first use, so that Harken starts, and passwords work, while it is down."""
    url = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    (response := requests.get(url, timeout=settings.OIDC_TIMEOUT)).raise_for_status()
    if (named := response.json()["issuer"]).rstrip("/") != issuer.rstrip("/"):
        raise SuspiciousOperation(f"it calls itself {named!r}, unlike HARKEN_OIDC_ISSUER")
    return response.json()


class Discovered:
    @staticmethod
    def get_settings(name: str, *default: Any) -> Any:
        if name in ENDPOINTS:
            return description(settings.OIDC_ISSUER)[ENDPOINTS[name]]
        return getattr(settings, name, *default)


class Exchange(Discovered, auth.OIDCAuthenticationBackend):
    """Turns the provider's code into a person."""

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> dict[str, Any]:
        """The library would take a token that another issuer made, or that is for another app."""
        return jwt.decode(
            token,
            key,
            algorithms=[self.OIDC_RP_SIGN_ALGO],
            audience=self.OIDC_RP_CLIENT_ID,
            issuer=description(settings.OIDC_ISSUER)["issuer"],
            leeway=CLOCK_ERROR_S,
            options={"require": ["exp", "sub"]},
        )

    def get_or_create_user(self, access_token: str, id_token: str, payload: Any) -> User:
        """The library would match by e-mail address, which people can often choose."""
        claims = self.get_userinfo(access_token, id_token, payload) | payload
        name = claims.get("preferred_username") or claims.get("email") or claims.get("name") or ""
        return people.vouched_for(f"{payload['iss']} {payload['sub']}", str(name))


class Leaving(Discovered, views.OIDCAuthenticationRequestView):
    pass


class Returning(views.OIDCAuthenticationCallbackView):
    def get(self, request: HttpRequest) -> HttpResponse:
        """The library would sign out whoever followed a link with an error in it."""
        return self.login_failure() if "error" in request.GET else super().get(request)

    def login_failure(self) -> HttpResponse:
        why = _("You were not signed in. Try again, or ask an admin whether your login is enabled.")
        return _back(self.request, why, 403)


def step(view: type[Leaving | Returning], request: HttpRequest) -> HttpResponse:
    try:
        return view.as_view()(request)
    except FAILURES as error:
        log.warning("Signing in through %s failed: %r", settings.OIDC_ISSUER, error)
        why = _("Single sign-on did not work. Try again, or use a password. Harken's log says why.")
        return _back(request, why, 502)


def _back(request: HttpRequest, why: str, status: int) -> HttpResponse:
    return render(request, "login.html", {"why": why, "has_provider": True}, status=status)
