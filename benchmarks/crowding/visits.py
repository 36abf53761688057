"""Asking for every address that the URL resolver knows, as an admin."""

import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver

from detection.models import Alarm
from ml_core.results import Kind
from plant import people
from plant.models import Machine, User

VISITS, PATIENCE_S = 20, 5  # a slow page gets fewer
ID = re.compile(r"<(int:)?\w+>")
# Downloads take as long as they are large, and the others are no pages of a plant.
LEFT_OUT = re.compile(
    r"(\.csv|\.zip|/export/|/dataset/)$|^(log(in|out)/|healthz|api/schema/)$|[(*]"
)
FILTERED = (
    "/alarms/?show=all",
    "/alarms/?show=all&area=Hall+06&priority=3&machine=fan",
    "/api/v1/alarms/?state=active",
    *(
        f"/api/v1/predictions/?{only}"
        for only in ("verdict=unknown", "verdict=normal", "kind=sensors")
    ),
    "/reports/?last=24h&all=open",
    *(f"/reports/figures/?last={days}d" for days in (30, 90, 365)),
    "/reports/figures/?last=365d&area=Hall+06",
    "/audit/?text=never+written",
    "/audit/?action=rolled_back",
    "/audit/?person=0&machine=3",
    "/audit/?start=2001-01-01T00:00&end=2001-01-02T00:00",
    "/audit/?start=2001-01-01T00:00",
    "/api/v1/alarms/?machine=pump-000",
    "/api/v1/predictions/?machine=pump-000",
    "/api/v1/captures/?machine=fan-008",
)


def time_all(pattern: str) -> list[list[Any]]:
    import_module("harken.asgi")  # which readies this process as it does the web server's
    logging.disable(logging.ERROR)  # a page that fails shows as its status
    admin = User.objects.get(username="admin")
    bearer = {"Authorization": f"Bearer {people.issue_token(admin)}"}
    browser, script = (Client(raise_request_exception=False, headers=h) for h in ({}, bearer))
    browser.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    routes = [route for route in _routes(get_resolver().url_patterns) if not LEFT_OUT.search(route)]
    urls = sorted([*(url for route in routes for url in _addresses(route)), *FILTERED])
    rows = (
        _timed(script if url.startswith("/api/") else browser, url)
        for url in urls
        if re.search(pattern, url)
    )
    return [row for row in rows if row[1] != 405]  # those only take what is sent


def _routes(patterns: Sequence[Any], prefix: str = "") -> Iterator[str]:
    for each in patterns:
        route = prefix + str(each.pattern).strip("^$")
        if isinstance(each, URLResolver):
            yield from _routes(each.url_patterns, route)
        else:
            yield route


def _addresses(route: str) -> set[str]:
    """With the ids of each kind's busiest machine and newest open alarm, or else the first id."""
    active = Alarm.objects.active().filter(data_problem=False)
    alarms = [active.filter(kind=kind).latest("id") for kind in Kind]
    real = Alarm.objects.filter(machine__name__in=["fan", "pump"], data_problem=False)
    busiest = Machine.objects.filter(name__in=["pump", "pump-000", "fan-008", "camera-009"])
    ids = {
        "machines/": [machine.id for machine in busiest],
        "alarms/": [alarm.id for alarm in alarms],
        "faults/like/": [active.filter(kind=Kind.SENSORS, reviews=None).latest("id").id],
        "clips/": [alarm.shown.capture_id for alarm in alarms if alarm.shown.capture_id],
        "evidence/": [alarm.shown_id for alarm in real],
        "windows/": [alarm.shown_id for alarm in real.filter(kind=Kind.SENSORS)],
    }
    chosen = next((ids[start] for start in ids if route.startswith(start)), [1])
    return {"/" + ID.sub(str(id), route) for id in chosen}


def _timed(client: Client, url: str) -> list[Any]:
    queries: Counter[str] = Counter()

    def count(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        queries[sql] += 1
        return execute(sql, *rest)

    with connection.execute_wrapper(count):  # this visit also warms the caches
        status = client.get(url).status_code
    spent_s: list[np.ndarray] = []
    while len(spent_s) < VISITS and sum(each[0] for each in spent_s) < PATIENCE_S:
        before_s = _clocks()
        client.get(url)
        spent_s.append(_clocks() - before_s)
    wall_ms, processor_ms = (round(1000 * s) for s in np.percentile(spent_s, 95, axis=0))
    return [url, status, wall_ms, processor_ms, queries.total(), max(queries.values(), default=0)]


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time()])
