"""Arrays kept on disk by key. Any entry may be lost at any time: it is then computed again."""

import os
import secrets
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

MAX_BYTES = 4 * 10**9
SUFFIX, CHECK_BYTES = ".features", 4

Arrays = dict[str, np.ndarray]


def remembered(folder: Path | None, key: str, compute: Callable[[], Arrays]) -> Arrays:
    if folder is None:
        return compute()
    path = folder / f"{key}{SUFFIX}"
    with suppress(OSError, SafetensorError):
        content = path.read_bytes()
        body = content[CHECK_BYTES:]
        if content[:CHECK_BYTES] == _check(body):
            with suppress(OSError):
                os.utime(path)  # `trim` goes by the last use
            return safetensors.load(body)
    arrays = compute()
    body = safetensors.save(arrays)
    # Written aside and renamed, so that another process sees all of an entry or none.
    draft = folder / f"{secrets.token_hex(8)}{SUFFIX}"
    with suppress(OSError):  # a full disk costs only time
        folder.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(_check(body) + body)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return arrays


def trim(folder: Path | None) -> None:
    """Remove the entries unused for longest, until the rest fit in MAX_BYTES."""
    entries = []
    for path in folder.glob(f"*{SUFFIX}") if folder else ():
        with suppress(OSError):
            found = path.stat()
            entries.append((found.st_mtime_ns, found.st_size, path))
    total = 0
    for _used, size, path in sorted(entries, reverse=True):
        total += size
        if total > MAX_BYTES:
            with suppress(OSError):
                path.unlink()


def _check(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(CHECK_BYTES)
