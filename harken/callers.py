"""Who is behind a connection that Django's views have not seen: a socket, or an unread upload."""

from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie

from plant import keys, people
from plant.models import DeviceKey, User

Scope = dict[str, Any]


def header(scope: Scope, name: bytes) -> str:
    return dict(scope["headers"]).get(name, b"").decode("latin-1")


def holder(authorization: str) -> User | DeviceKey | None:
    """Whose secret it is, in one query. Only keys from before they had a mark need two."""
    if keys.MARK in authorization:
        return keys.bearer(authorization)
    return people.bearer(authorization) or keys.bearer(authorization)


def is_known(scope: Scope) -> bool:
    """Whether it carries a token or a login that is good now. A device may upload, not listen."""
    if (authorization := header(scope, b"authorization")) and (known := holder(authorization)):
        return scope["type"] == "http" or isinstance(known, User)
    key = parse_cookie(header(scope, b"cookie")).get(settings.SESSION_COOKIE_NAME)
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return auth.get_user(request).is_authenticated
