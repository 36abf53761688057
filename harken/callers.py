"""Who is behind a connection that Django's views have not seen: a socket, or an unread upload."""

from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie

from plant import keys, people

Scope = dict[str, Any]


def header(scope: Scope, name: bytes) -> str:
    return dict(scope["headers"]).get(name, b"").decode("latin-1")


@database_sync_to_async
def is_known(scope: Scope) -> bool:
    """Whether it carries a token or a login that is good now. A device may upload, not listen."""
    authorization = header(scope, b"authorization")
    if people.bearer(authorization) or (scope["type"] == "http" and keys.bearer(authorization)):
        return True
    key = parse_cookie(header(scope, b"cookie")).get(settings.SESSION_COOKIE_NAME)
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return auth.get_user(request).is_authenticated
