"""PostgreSQL can neither store nor look for a NUL character, so no query or form may hold one."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin


class RefuseNul(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> None:
        # The API's bodies are not read until the role is known, and their fields refuse it.
        given = [request.GET] if request.path.startswith("/api/") else [request.GET, request.POST]
        if any("\0" in "".join([name, *values]) for each in given for name, values in each.lists()):
            raise BadRequest("a NUL character")
