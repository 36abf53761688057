"""What Harken answers while its database or its disk is away: 503, so that senders try again."""

import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from asgiref.sync import sync_to_async
from django.utils.translation import gettext as _

from plant import outages

Message = dict[str, Any]
HEADERS = {"Retry-After": "5"}

log = logging.getLogger(__name__)


def note(error: BaseException) -> str:
    """Log an outage, and give what its caller is told, which is nothing of the server."""
    log.warning("A request was turned away: %s: %s", type(error).__name__, error)
    outages.drop_dead_connections()
    return _("Harken cannot reach its data just now, or its disk is full. Try again shortly.")


class Unavailable:
    """For what fails before Django has a request: looking up its caller, or spooling its body."""

    def __init__(self, app: Callable[..., Awaitable[None]]) -> None:
        self.app = app

    async def __call__(
        self, scope: Message, receive: Any, send: Callable[[Message], Awaitable[None]]
    ) -> None:
        begun = False

        async def watched(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            await self.app(scope, receive, watched)
        except Exception as error:
            if begun or not outages.explains(error):
                raise
            named = HEADERS | {"Content-Type": "application/json"}
            headers = [(name.lower().encode(), value.encode()) for name, value in named.items()]
            body = json.dumps({"detail": await sync_to_async(note)(error)}).encode()
            await send({"type": "http.response.start", "status": 503, "headers": headers})
            await send({"type": "http.response.body", "body": body})
