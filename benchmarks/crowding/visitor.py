"""Someone who is signed in, and notes what each request took."""

import re
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.test import Client

from benchmarks.crowding.timings import Visit
from plant import people
from plant.models import User

BEGUN = 2**16  # bytes, at which a download counts as under way


class Visitor:
    def __init__(self, name: str) -> None:
        self.user = User.objects.get(username=name)
        self.browser = Client()
        self.script = Client(headers={"Authorization": f"Bearer {people.issue_token(self.user)}"})
        self.browser.force_login(self.user, "django.contrib.auth.backends.ModelBackend")
        for client in (self.browser, self.script):
            client.handler.load_middleware()  # as a server does before it listens
        self.visits: dict[str, list[Visit]] = defaultdict(list)

    def get(self, url: str, note: str = "", whole: bool = False) -> Any:
        return self._timed("GET", url, note, whole)

    def post(self, url: str, note: str = "", /, **body: Any) -> Any:
        """As JSON to the API, unless it holds a file."""
        as_json = url.startswith("/api/") and "file" not in body
        options = {"content_type": "application/json"} if as_json else {}
        return self._timed("POST", url, note, data=body, **options)

    def patch(self, url: str, **body: Any) -> Any:
        return self._timed("PATCH", url, "", data=body, content_type="application/json")

    def _timed(self, method: str, url: str, note: str, whole: bool = False, **options: Any) -> Any:
        queries = size = 0

        def count(execute: Callable[..., Any], *statement: Any) -> Any:
            nonlocal queries
            queries += 1
            return execute(*statement)

        send = getattr(self.script if url.startswith("/api/") else self.browser, method.lower())
        wall_s, processor_s = time.perf_counter(), time.process_time()
        with connection.execute_wrapper(count):
            response = send(url, **options)
            for piece in response if response.streaming else ():
                if (size := size + len(piece)) >= BEGUN and not whole:
                    break
        spent_s = time.perf_counter() - wall_s, time.process_time() - processor_s
        if response.status_code >= 400:
            raise RuntimeError(f"{method} {url}: {response.status_code} {_complaint(response)}")
        name = re.sub(r"(?<=/)\d+(?=/)|(?<=sha256=)\w+", "ID", url)
        name = f"`{name}`" if method == "GET" else f"`{method} {name}`"
        self.visits[f"{name}, {note}" if note else name].append(
            Visit(*spent_s, queries, size * whole)
        )
        self.browser.cookies.pop("messages", None)  # they would pile up, as no redirect is followed
        return response


def _complaint(response: Any) -> str:
    return " ".join(re.sub(r"(?s).*<main|<[^>]*>", " ", response.text).split())[:300]
