"""One reader of the events for all of a web process's sockets."""

import asyncio
import contextvars
import json
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from asgiref.sync import sync_to_async
from django.db import Error, connection

from plant import bell, events, workers

POLL_S = 0.05
POLL_WITH_BELL_S = 1.0  # a process can end, or lose Redis, between its commit and its ring
BREATH_S = 0.2  # after news, so that a busy plant sends each page a few messages a second
ROLL_CALL_S = 1.0
MOST_WAITING = 500  # messages for one socket, before it is dropped as too slow

Inbox = asyncio.Queue[str | None]  # None ends the socket, whose page will connect again

log = logging.getLogger(__name__)


class Relay:
    """It reads only while a socket is open."""

    def __init__(self) -> None:
        self.inboxes: set[Inbox] = set()
        self.reader = events.Reader(0)
        self.number = 0  # every event up to this is in the inboxes
        self.stopped: list[str] = []
        self.called_at = -ROLL_CALL_S
        self.task: asyncio.Task[None] | None = None
        self.starting = asyncio.Lock()
        self.rung = asyncio.Event()

    @asynccontextmanager
    async def joined(self) -> AsyncIterator[Inbox]:
        """Gives a queue with a message for each event that commits from now on."""
        inbox = Inbox()
        async with self.starting:
            if not self.task:
                await sync_to_async(self._begin)()
                self.task = asyncio.create_task(self._run(), context=contextvars.Context())
            self.inboxes.add(inbox)
        try:
            yield inbox
        finally:
            self.inboxes.discard(inbox)

    def message(self, news: events.News, **more: object) -> str:
        usual = {"number": self.number, "events": news, "stopped": self.stopped}
        return json.dumps(usual | more)

    async def _run(self) -> None:
        self.loop = asyncio.get_running_loop()
        bell.listen(self._ring)
        try:
            while self.inboxes:
                self.rung.clear()
                stopped, news = self.stopped, await sync_to_async(self._look)()
                if stopped != self.stopped:
                    self._tell(self.message([]))
                self.number = self.reader.number
                if news:
                    self._tell(self.message(news))
                    await asyncio.sleep(BREATH_S if len(news) < events.AT_ONCE else 0)
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(
                        POLL_WITH_BELL_S if bell.listening.is_set() else POLL_S
                    ):
                        await self.rung.wait()
        except Error as error:
            log.warning("Open pages must wait for the database (%s)", type(error).__name__)
        finally:
            self.task = None
            self._tell(None)

    def _ring(self) -> None:
        if self.task:
            self.loop.call_soon_threadsafe(self.rung.set)

    def _tell(self, message: str | None) -> None:
        for inbox in list(self.inboxes):
            if message and inbox.qsize() < MOST_WAITING:
                inbox.put_nowait(message)
            else:
                inbox.put_nowait(None)
                self.inboxes.remove(inbox)

    def _begin(self) -> None:
        with _closed_if_broken():
            self.number = events.latest_number()
            self.reader = events.Reader(self.number)
            self._call_roll()

    def _look(self) -> events.News:
        with _closed_if_broken():
            if time.monotonic() - self.called_at >= ROLL_CALL_S:
                self._call_roll()
            return self.reader.read()

    def _call_roll(self) -> None:
        self.stopped, self.called_at = workers.stopped_queues(), time.monotonic()


@contextmanager
def _closed_if_broken() -> Iterator[None]:
    """Otherwise the connection is kept, as opening one costs more than a look."""
    try:
        yield
    except Error:
        connection.close()
        raise
