"""Stored files, which survive a power cut and never change. Captures are named by their content.

A file is stored before the row that names it commits, and removed after that row is gone. With
HARKEN_FILES_URL the files are in S3, and a path here is that of a copy, which `local` fetches.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from ml_core.errors import Refusal
from ml_core.storage import MANIFEST, WEIGHTS
from plant import bucket, durable, file_cache, locks

GRACE = timedelta(hours=1)  # between storing a capture and committing its row, at the very most
SERVED = ".served"  # a folder, and so no stored file


class StoredFile(NamedTuple):
    path: Path
    size: int  # bytes
    written_at: datetime  # of a capture, when its bytes last arrived


def folders() -> dict[str, Path]:
    """All that holds stored files."""
    return {
        "captures": settings.CAPTURES_DIR,
        "readings": settings.READINGS_DIR,
        "models": settings.MODELS_DIR,
    }


def mark_as_served() -> None:
    """Before anything is stored, this is how a worker can tell that it shares the folders."""
    with suppress(OSError):
        (settings.MODELS_DIR / SERVED).mkdir(exist_ok=True)


def are_served() -> bool:
    return (settings.MODELS_DIR / SERVED).exists()


def digest(source: Path) -> str:
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def path_of(sha256: str) -> Path:
    return settings.CAPTURES_DIR / sha256[:2] / sha256


def keep(source: Path, sha256: str) -> None:
    """Store a capture. Bytes that are there already count as new, so that `remove` spares them."""
    target = path_of(sha256)
    with locks.held(f"captures-{sha256[:2]}", shared=True):
        if not settings.FILES_URL and target.exists():
            os.utime(target)
        else:
            copy(source, target)


def keep_bytes(content: bytes) -> str:
    """Gives the digest that it is kept under."""
    with _draft() as draft:
        draft.write_bytes(content)
        keep(draft, sha256 := digest(draft))
    return sha256


def write(target: Path, content: memoryview) -> None:
    with _draft() as draft:
        draft.write_bytes(content)
        _store(draft, target)


def copy(source: Path, target: Path) -> None:
    with _draft() as draft:
        shutil.copyfile(source, draft)
        _store(draft, target)


def move(source: Path, target: Path) -> None:
    with _draft() as draft:
        shutil.move(source, draft)
        _store(draft, target)


def move_model(source: Path, target: Path) -> None:
    for name in (WEIGHTS, MANIFEST):
        move(source / name, target / name)


def local(path: Path) -> Path:
    """The same path, with its file on this host if it is stored at all."""
    if _lies_within(path) and settings.FILES_URL and not file_cache.use(path):
        with _draft() as draft:
            if bucket.get(path, draft):
                _place(draft, path)
    return path


def local_model(folder: Path) -> Path:
    for name in (WEIGHTS, MANIFEST):
        local(folder / name)
    return folder


def open_once(path: Path) -> IO[bytes] | None:
    """If it is stored. It goes past the cache, which a backup would only flood."""
    if not settings.FILES_URL:
        with suppress(FileNotFoundError):
            return path.open("rb")
        return None
    with _draft() as draft:
        return draft.open("rb") if bucket.get(path, draft) else None


def put_back(draft: Path, target: Path) -> None:
    """Store a file from a backup, past the cache too."""
    if settings.FILES_URL:
        bucket.put(draft, target)
        draft.unlink()
    else:
        durable.place(draft, target)


def stored(path: Path) -> Iterator[StoredFile]:
    """The file at a path, or all that are below it, in no order. Nothing is fetched."""
    if settings.FILES_URL:
        yield from map(StoredFile._make, bucket.listed(path))
        return
    with suppress(FileNotFoundError):
        if path.is_dir():
            for below in path.iterdir():
                if below.name != "lost+found":  # of a mounted disk, and closed to Harken
                    yield from stored(below)
        else:
            found = path.stat()
            yield StoredFile(path, found.st_size, datetime.fromtimestamp(found.st_mtime, UTC))


def remove(path: Path) -> bool:
    """Remove a file or folder that no row names any more. Says whether it is gone.

    It stays while a backup is being made. So does a capture whose bytes came within GRACE, since
    a new row may be about to name them.
    """
    with locks.held("removal", shared=True, wait=False) as allowed:
        if not (allowed and _lies_within(path)):
            return False
        if not path.is_relative_to(settings.CAPTURES_DIR):
            return delete(path)
        with locks.held(f"captures-{path.name[:2]}", wait=False) as alone:
            old = alone and all(f.written_at < timezone.now() - GRACE for f in stored(path))
            return old and delete(path)


def try_to_remove(path: Path) -> None:
    """What cannot be removed just now is left to retention."""
    with suppress(OSError):
        remove(path)


def discard(path: Path) -> None:
    """Try to remove it once the caller's transaction commits."""
    transaction.on_commit(lambda: try_to_remove(path), robust=True)


def spared() -> AbstractContextManager[bool]:
    """Nothing is removed during the block, on any host."""
    return locks.held("removal")


def _lies_within(path: Path) -> bool:
    """False for a row that names no file. One from a foreign backup may name anything."""
    roots = folders().values()
    if ".." in path.parts or not any(map(path.is_relative_to, roots)):
        raise Refusal(_("%(path)s: this is not one of Harken's files.") % {"path": path})
    return path not in roots


@contextmanager
def _draft() -> Iterator[Path]:
    draft = settings.SCRATCH_DIR / f"draft-{secrets.token_hex(16)}"
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _store(draft: Path, target: Path) -> None:
    """It appears whole or not at all, and outlasts this host's power when this returns."""
    if settings.FILES_URL:
        bucket.put(draft, target)
    _place(draft, target)


def _place(draft: Path, target: Path) -> None:
    durable.place(draft, target)
    if settings.FILES_URL:
        file_cache.admit(target)


def delete(path: Path) -> bool:
    """At once, whatever may need it. See `remove`."""
    for file in stored(path) if settings.FILES_URL else ():
        bucket.delete(file.path)
    with suppress(FileNotFoundError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    return True
