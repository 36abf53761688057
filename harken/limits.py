"""Limits on requests, ahead of Django, which spools a whole body before a view could refuse it."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from harken import callers
from harken.rates import Rate
from harken.threads import aside
from ml_core.sound import reading
from plant import credentials

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[..., Awaitable[None]]

SMALL = 2**20  # bytes: the most for a body without files, and the most read from a stranger
READINGS = 32 * 2**20  # of JSON: room for its most values, with long names
STRANGERS, STRANGERS_SPAN_S = 200, 10  # API calls from one address with no good token

_is_known = aside(callers.is_known)


class RateLimit:
    """Each token and key counts by itself. Calls with none that is good count by their address."""

    def __init__(self, app: App) -> None:
        self.app = app
        self.calls = Rate(settings.API_REQUESTS_A_SECOND, span_s=1)
        self.strangers = Rate(STRANGERS, STRANGERS_SPAN_S)

    async def __call__(self, scope: callers.Scope, receive: Receive, send: Send) -> None:
        if not scope["path"].startswith("/api/"):
            return await self.app(scope, receive, send)
        address = scope["client"][0]
        if token := credentials.carried(callers.header(scope, b"authorization")):
            if self.calls.is_spent(token):
                return await _wait(send, self.calls, _("Too many requests; send fewer a second."))
            self.calls.count(token)
        # A good token must go on working, though it shares its address with a revoked one.
        if self.strangers.is_spent(address) and not await _is_known(scope):
            return await _wait(send, self.strangers, _("Too many requests without a valid token."))

        async def watched(message: Message) -> None:
            if (status := message.get("status")) and (status == 401 or not token):
                self.strangers.count(address)
            await send(message)

        return await self.app(scope, receive, watched)


class BodyLimit:
    def __init__(self, app: App) -> None:
        self.app = app

    async def __call__(self, scope: callers.Scope, receive: Receive, send: Send) -> None:
        has_files = callers.header(scope, b"content-type").lower().startswith("multipart/")
        limit = reading.MAX_BYTES if has_files else SMALL
        if scope["path"] == "/api/v1/readings/":
            limit = READINGS
        known = False
        received = 0

        async def refused(size: int) -> bool:
            nonlocal known
            if size > limit + has_files * SMALL:
                why = _("This is too large: the limit is %(size)s.")
                await answer(send, 413, why % {"size": filesizeformat(limit)})
                return True
            if size > SMALL and not (known := known or await _is_known(scope)):
                await answer(send, 401, _("Sign in, or send a token, before uploading."))
                return True
            return False

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            # Told that the client has gone, Django drops what it has spooled and says nothing.
            return {"type": "http.disconnect"} if await refused(received) else message

        if not await refused(int(callers.header(scope, b"content-length") or 0)):
            await self.app(scope, counted, send)


async def _wait(send: Send, rate: Rate, detail: str) -> None:
    await answer(send, 429, detail, (b"retry-after", b"%d" % rate.wait_s()))


async def answer(send: Send, status: int, detail: str, *more: tuple[bytes, bytes]) -> None:
    headers = [(b"content-type", b"application/json"), *more]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"detail": detail}).encode()})
