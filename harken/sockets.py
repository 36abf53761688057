"""The socket at /ws/events/, which tells open pages what has changed."""

import asyncio
import logging
import time
from contextlib import suppress
from urllib.parse import parse_qs

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.db import Error

from harken import callers
from harken.relay import Inbox, Relay
from plant import events

PATH = "/ws/events/"
HEARTBEAT_S = 5.0
SIGNED_OUT = 4401
USUAL_PORTS = {"http": ":80", "https": ":443"}

log = logging.getLogger(__name__)
relay = Relay()


def is_foreign(scope: callers.Scope) -> bool:
    """A browser sends its cookies along whichever site's page opens the socket."""
    if not (origin := callers.header(scope, b"origin").lower()):
        return False  # no browser
    scheme, _slashes, site = origin.partition("://")
    if scheme not in USUAL_PORTS or (scheme == "http" and scope.get("scheme") == "wss"):
        return True
    # A proxy may spell out the port that a browser leaves unsaid.
    return callers.header(scope, b"host").lower() not in (site, site + USUAL_PORTS[scheme])


class EventsConsumer(AsyncWebsocketConsumer):
    """Sends `{number, events, stopped}` on each change, and as a heartbeat.

    `?after=NUMBER` catches up on what a page missed. `stopped` lists queues without a worker.
    """

    sending: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        with suppress(Error):  # the page tries again
            ours = self.scope["path"] == PATH and not is_foreign(self.scope)
            if ours and await database_sync_to_async(callers.is_known)(self.scope):
                number = await database_sync_to_async(events.latest_number)()
                with suppress(KeyError, ValueError):
                    asked = int(parse_qs(self.scope["query_string"])[b"after"][0])
                    number = min(number, max(0, asked))
                await self.accept()
                self.sending = asyncio.create_task(self.send_after(number))
                return
        await self.close()

    async def receive(self, *args: object, **kwargs: object) -> None:
        """Pages only listen."""

    async def disconnect(self, code: int) -> None:
        if self.sending:
            self.sending.cancel()

    async def send_after(self, number: int) -> None:
        code = None
        try:
            async with relay.joined() as inbox:
                await self.catch_up(number)
                code = await self.pass_on(inbox)
        except OSError:
            return  # ASGI's way of saying that the page has gone
        except Error:
            pass
        except Exception:
            log.exception("A page's events stopped; it will connect again")
        with suppress(OSError):
            await self.close(code)

    async def catch_up(self, number: int) -> None:
        """After too many, looking afresh is quicker than hearing of each."""
        await self.send(relay.message([], number=number))
        reached = relay.number
        if missed := await database_sync_to_async(events.after)(number):
            more = {"incomplete": True} if len(missed) == events.AT_ONCE else {}
            await self.send(relay.message(missed, number=max(number, reached), **more))

    async def pass_on(self, inbox: Inbox) -> int | None:
        """Until the socket must end, with the code that says why."""
        while True:
            heartbeat_at = time.monotonic() + HEARTBEAT_S
            while (left_s := heartbeat_at - time.monotonic()) > 0:
                try:
                    async with asyncio.timeout(left_s):
                        message = await inbox.get()
                except TimeoutError:
                    break
                if message is None:
                    return None
                await self.send(message)
            if not await database_sync_to_async(callers.is_known)(self.scope):
                return SIGNED_OUT
            inbox.put_nowait(relay.message([]))
