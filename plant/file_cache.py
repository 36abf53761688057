"""With S3, this host's copies of stored files. A copy's time says until when it is spared."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from django.conf import settings

TRIM_EVERY_S = 60
_spared_s = ContextVar("spared_s", default=600)


@contextmanager
def for_long_work() -> Iterator[None]:
    """Spare for a day what is used in the block. Training reads files hours after it finds them."""
    token = _spared_s.set(86_400)
    try:
        yield
    finally:
        _spared_s.reset(token)


def use(path: Path) -> bool:
    """Says whether there is a copy, and has it spared for a while."""
    try:
        until_s = max(path.stat().st_mtime, time.time() + _spared_s.get())
        os.utime(path, (until_s, until_s))
    except FileNotFoundError:
        return False
    return True


def admit(path: Path) -> None:
    """Take in a new copy, and now and then make room."""
    use(path)
    stamp = settings.CACHE_DIR / "trimmed"
    if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > TRIM_EVERY_S:
        stamp.touch()
        trim()


def trim() -> None:
    """Remove the copies unused for longest, until the rest fit or are all in use."""
    copies = []
    for folder, _folders, names in os.walk(settings.CACHE_DIR):
        for name in names:
            with suppress(FileNotFoundError):
                found = (path := Path(folder, name)).stat()
                copies.append((found.st_mtime, found.st_size, path))
    excess = sum(size for _until_s, size, _path in copies) - settings.CACHE_BYTES
    for _until_s, size, path in sorted(copies):
        if excess <= 0:
            break
        with suppress(FileNotFoundError):
            if size and path.stat().st_mtime < time.time():
                path.unlink()
                excess -= size
