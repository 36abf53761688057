"""The socket at /ws/events/, which tells open pages what has changed."""

import asyncio
import logging
import time
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

from asgiref.sync import sync_to_async
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer

from harken import callers
from plant import events, workers

PATH = "/ws/events/"
POLL_S = 0.05
HEARTBEAT_S = 5.0
SIGNED_OUT = 4401

log = logging.getLogger(__name__)


class Newest:
    """The number of the newest event: one poll of the table, however many pages are open."""

    def __init__(self) -> None:
        self.number = 0
        self.checked = 0.0

    async def get(self) -> int:
        if time.monotonic() - self.checked >= POLL_S:
            self.checked = time.monotonic()
            self.number = await sync_to_async(events.latest_number)()
        return self.number


newest = Newest()


class EventsConsumer(AsyncJsonWebsocketConsumer):
    """Sends `{number, events, stopped}` on each change, and as a heartbeat.

    `?after=NUMBER` catches up on what a page missed. `stopped` lists queues without a worker.
    """

    relay: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        origin = callers.header(self.scope, b"origin")
        # A browser sends its cookies along whichever site's page opens the socket.
        foreign = origin and urlsplit(origin).netloc != callers.header(self.scope, b"host")
        if self.scope["path"] != PATH or foreign or not await callers.is_known(self.scope):
            await self.close()
            return
        number = await database_sync_to_async(events.latest_number)()
        with suppress(KeyError, ValueError):
            number = min(number, max(0, int(parse_qs(self.scope["query_string"])[b"after"][0])))
        await self.accept()
        self.relay = asyncio.create_task(self.relay_after(number))

    async def receive(self, *args: object, **kwargs: object) -> None:
        """Pages only listen."""

    async def disconnect(self, code: int) -> None:
        if self.relay:
            self.relay.cancel()

    async def relay_after(self, number: int) -> None:
        try:
            while await callers.is_known(self.scope):
                stopped = await database_sync_to_async(workers.stopped_queues)()
                await self.send_json({"number": number, "events": [], "stopped": stopped})
                next_heartbeat = time.monotonic() + (1 if stopped else HEARTBEAT_S)
                while time.monotonic() < next_heartbeat:
                    if await newest.get() > number and (
                        news := await sync_to_async(events.after)(number)
                    ):
                        number = news[-1]["number"]
                        await self.send_json({"number": number, "events": news, "stopped": stopped})
                    await asyncio.sleep(POLL_S)
            await self.close(SIGNED_OUT)
        except OSError:
            pass  # ASGI's way of saying that the page has gone
        except Exception:
            log.exception("A page's events stopped; it will connect again")
            await self.close()
