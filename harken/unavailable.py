"""What Harken answers while its database or its disk is away: 503, so that senders try again."""

import logging
from typing import Any

from django.utils.translation import gettext as _

from harken.limits import App, Message, Send, answer
from harken.threads import aside
from plant import outages

HEADERS = {"Retry-After": "5"}

log = logging.getLogger(__name__)


def note(error: BaseException) -> str:
    """Log an outage, and give what its caller is told, which is nothing of the server."""
    log.warning("A request was turned away: %s: %s", type(error).__name__, error)
    outages.drop_dead_connections()
    return _("Harken cannot reach its data just now, or its disk is full. Try again shortly.")


class Unavailable:
    """For what fails before Django has a request: looking up its caller, or spooling its body."""

    def __init__(self, app: App) -> None:
        self.app = app

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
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
            headers = [(name.lower().encode(), value.encode()) for name, value in HEADERS.items()]
            await answer(send, 503, await aside(note)(error), *headers)
