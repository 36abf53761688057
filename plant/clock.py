"""The database's clock. Hosts that share leases must agree on the time, and theirs may not."""

import time
from datetime import datetime, timedelta
from functools import lru_cache

from django.db import connection
from django.utils import timezone

COMPARE_EVERY_S = 10


def now() -> datetime:
    if connection.vendor == "sqlite":  # which one host has to itself
        return timezone.now()
    return timezone.now() + _lead(int(time.time() // COMPARE_EVERY_S))


@lru_cache(maxsize=1)
def _lead(_period: int) -> timedelta:
    """The least by which the database is ahead of this host: nothing, if it may well agree."""
    connection.ensure_connection()
    with connection.wrap_database_errors:
        asked = time.time()
        answer = connection.connection.execute("SELECT clock_timestamp()").fetchone()[0].timestamp()
    return timedelta(seconds=answer - min(max(answer, asked), time.time()))
