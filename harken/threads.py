"""Where requests do what may wait for the database."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from channels.db import database_sync_to_async

_threads = ThreadPoolExecutor(64, "request")  # they are made as needed


def aside(function: Callable[..., Any]) -> Any:
    """On the one thread that is usual, all would queue behind each other in an outage."""
    return database_sync_to_async(function, thread_sensitive=False, executor=_threads)
