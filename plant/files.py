"""Files that survive a power cut. Captures are named by their content."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from django.conf import settings


def digest(source: Path) -> str:
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def path_of(sha256: str) -> Path:
    return settings.CAPTURES_DIR / sha256[:2] / sha256


def keep(source: Path, sha256: str) -> None:
    """Copy a file in. It appears whole or not at all, and is on the disk when this returns."""
    target = path_of(sha256)
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        copy = Path(shutil.copyfile(source, Path(scratch, sha256)))
        _flush(copy)
        copy.replace(target)
    _flush(target.parent)


def keep_bytes(content: bytes) -> str:
    """Gives the digest that it is kept under."""
    with tempfile.TemporaryDirectory(dir=settings.SCRATCH_DIR) as scratch:
        (draft := Path(scratch, "draft")).write_bytes(content)
        keep(draft, sha256 := digest(draft))
    return sha256


def write(target: Path, content: memoryview) -> None:
    """Make a new file, which is on the disk when this returns."""
    if not target.parent.exists():
        target.parent.mkdir(exist_ok=True)
        _flush(target.parent.parent)
    target.write_bytes(content)
    _flush(target)
    _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
