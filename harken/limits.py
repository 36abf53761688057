"""The limit on a request's size. Django spools a whole body before any view could refuse it."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from harken import callers
from ml_core.sound import reading

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

SMALL = 2**20  # bytes: the most for a body without files, and the most read from a stranger
READINGS = 32 * 2**20  # of JSON: some 30,000 rows of 42 channels


class BodyLimit:
    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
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
                await _answer(send, 413, why % {"size": filesizeformat(limit)})
                return True
            if size > SMALL and not (known := known or await callers.is_known(scope)):
                await _answer(send, 401, _("Sign in, or send a token, before uploading."))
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


async def _answer(send: Send, status: int, detail: str) -> None:
    headers = [(b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps({"detail": detail}).encode()})
