"""Room on this host's disks."""

import shutil
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from django.db import connection

from plant.models import Retention

GB = 2**30
LARGEST_RESERVE = 0.1  # of a small disk


class Space(NamedTuple):
    """In bytes."""

    total: int
    free: int
    reserve: int  # that is to stay free

    @property
    def used(self) -> int:
        return self.total - self.free

    @property
    def short(self) -> bool:
        return self.free < self.reserve


def space(folder: Path, kept: Retention) -> Space:
    usage = shutil.disk_usage(folder)
    total = usage.used + usage.free  # less what only root may use
    return Space(total, usage.free, min(kept.free_gb * GB, int(LARGEST_RESERVE * total)))


def tightest(kept: Retention) -> Space:
    """Of those that Harken writes to: its folders may be mounted apart."""
    stores = () if settings.FILES_URL else (settings.CAPTURES_DIR, settings.READINGS_DIR)
    found = [space(folder, kept) for folder in (settings.HOME, *stores) if folder.exists()]
    return min(found, key=lambda each: each.free - each.reserve)


def database_bytes() -> int:
    asked = {
        "postgresql": "SELECT pg_database_size(current_database())",
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    }
    with connection.cursor() as cursor:
        cursor.execute(asked[connection.vendor])
        return cursor.fetchone()[0]
