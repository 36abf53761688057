"""Requests that hold what a database can neither store nor look for."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin


class Refuse(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: Any) -> None:
        # The API's bodies are not read until the role is known, and their fields refuse a NUL.
        given = [request.GET] if request.path.startswith("/api/") else [request.GET, request.POST]
        if any("\0" in "".join([name, *values]) for each in given for name, values in each.lists()):
            raise BadRequest("a NUL character")

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        """Django spares SQLite an id of over 64 bits in some kinds of lookup only."""
        if isinstance(error, OverflowError) and "SQLite INTEGER" in str(error):
            raise BadRequest("too large a number") from error
