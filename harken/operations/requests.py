"""Times each request, and names it in whatever is logged meanwhile."""

import time
import uuid
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

from harken.api.access import SENDING
from plant import logs, timings

Handler = Callable[[HttpRequest], HttpResponse]
PROBES = ("healthz", "metrics")


def observe(respond: Handler) -> Handler:
    def observed(request: HttpRequest) -> HttpResponse:
        began, id = time.perf_counter(), uuid.uuid4().hex[:12]
        with logs.about(request=f"{request.method} {request.path[:200]}", request_id=id):
            response = respond(request)
        response["X-Request-ID"] = id
        route = request.resolver_match.view_name if request.resolver_match else ""
        if route not in PROBES:
            label = f"{_part(request, route)} {response.status_code // 100}xx"
            timings.observe("request", label, time.perf_counter() - began)
        return response

    return observed


def _part(request: HttpRequest, route: str) -> str:
    if (request.method, route) in SENDING:
        return "data"
    return "api" if request.path.startswith("/api/") else "pages"
