"""How much memory this computer, or the container around Harken, has."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller: v2 and v1


def total_bytes() -> int:
    return min([psutil.virtual_memory().total, *_group_limits()])


def _group_limits() -> Iterator[int]:
    """Those of its control group, and of the groups around that. Only Linux has any."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _number, controller, name = line.split(":", 2)
        own = Path(name.lstrip("/"))
        for group in (own, *own.parents) if controller in LIMIT_FILES else ():
            with suppress(OSError, ValueError):  # a group that is hidden, or says "max"
                yield int((GROUPS / controller / group / LIMIT_FILES[controller]).read_text())
