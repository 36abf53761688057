"""A request's way from uvicorn to Django."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from channels.db import database_sync_to_async
from django.core.handlers.asgi import ASGIHandler

from harken.limits import App, BodyLimit, RateLimit
from harken.unavailable import Unavailable

THREADS = 64  # they are made as needed, and mostly wait for the database


def application() -> App:
    return Unavailable(RateLimit(BodyLimit(Handler())))


class Handler(ASGIHandler):
    """Django's own changes thread for each middleware, and its new threads each open SQLite anew.

    That was half of what a small request cost. No view or middleware here is asynchronous.
    """

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        threads = ThreadPoolExecutor(THREADS, "request")
        self.answer = database_sync_to_async(
            self.get_response, thread_sensitive=False, executor=threads
        )

    async def get_response_async(self, request: Any) -> Any:
        return await self.answer(request)
