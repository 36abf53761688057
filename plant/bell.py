"""Telling the web processes, through Redis, that there are new events.

It only saves them looking so often. With no Redis, or while it is down, nothing is missed.
"""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NoReturn

from django.conf import settings

if TYPE_CHECKING:
    from redis import Redis

PAUSE_S = 0.02  # after a ring, in which the next ones gather
RETRY_S = 2.0

listening = threading.Event()  # set while this process would hear it
_wanted = threading.Event()


def ring() -> None:
    """Returns at once, so that a slow Redis holds up no one."""
    if settings.REDIS_URL:
        _wanted.set()
        _aside(_keep_ringing)


def listen(heard: Callable[[], None]) -> None:
    """Have `heard` called at each ring, from a thread aside."""
    if settings.REDIS_URL:
        _aside(_keep_listening, heard)


@cache
def _aside(work: Callable[..., None], *args: object) -> None:
    threading.Thread(target=work, args=args, daemon=True).start()


def _connect() -> tuple["Redis", str]:
    from redis import Redis

    client = Redis.from_url(
        settings.REDIS_URL, socket_timeout=RETRY_S, health_check_interval=RETRY_S
    )
    # Redis's numbered databases share their channels.
    return client, f"harken.events.{client.get_connection_kwargs().get('db', 0)}"


def _keep_ringing() -> NoReturn:
    from redis import RedisError

    client, channel = _connect()
    while True:
        _wanted.wait()
        _wanted.clear()
        try:
            client.publish(channel, "")
        except RedisError:  # the workers report it
            time.sleep(RETRY_S)
        time.sleep(PAUSE_S)


def _keep_listening(heard: Callable[[], None]) -> NoReturn:
    from redis import RedisError

    client, channel = _connect()
    while True:
        with suppress(RedisError), client.pubsub() as rings:
            rings.subscribe(channel)
            while True:
                if rings.get_message(timeout=RETRY_S):  # the first says that it has subscribed
                    listening.set()
                    heard()
        listening.clear()
        time.sleep(RETRY_S)
