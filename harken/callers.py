"""Who is behind a connection that Django's views have not seen: a socket, or an unread upload."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any

from channels.db import database_sync_to_async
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


# On the one thread that is usual, callers would queue behind each other while the database is away.
@partial(database_sync_to_async, thread_sensitive=False, executor=ThreadPoolExecutor(32, "callers"))
def is_known(scope: Scope) -> bool:
    """Whether it carries a token or a login that is good now. A device may upload, not listen."""
    if (authorization := header(scope, b"authorization")) and (known := holder(authorization)):
        return scope["type"] == "http" or isinstance(known, User)
    key = parse_cookie(header(scope, b"cookie")).get(settings.SESSION_COOKIE_NAME)
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    return auth.get_user(request).is_authenticated
