"""A request's way from uvicorn to Django."""

import codecs
from contextlib import suppress
from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.http import JsonResponse
from django.utils.translation import gettext as _

from harken.limits import App, BodyLimit, RateLimit
from harken.threads import aside
from harken.unavailable import Unavailable

CHARSETS = ("utf-8", "ascii", "iso8859-1")


def application() -> App:
    return Unavailable(RateLimit(BodyLimit(Handler())))


class Handler(ASGIHandler):
    """Django's own changes thread for each middleware, and its new threads each open SQLite anew.

    That was half of what a small request cost. No view or middleware here is asynchronous.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self.answer = aside(self.get_response)

    def create_request(self, scope: Any, body_file: Any) -> tuple[Any, Any]:
        """Django would decode a form with any of Python's codecs, and fail on some."""
        with suppress(LookupError, ValueError):
            request, refusal = super().create_request(scope, body_file)
            if not request or codecs.lookup(request.encoding or "utf-8").name in CHARSETS:
                return request, refusal
        return None, JsonResponse({"detail": _("Send text as UTF-8.")}, status=400)

    async def get_response_async(self, request: Any) -> Any:
        return await self.answer(request)
