"""Putting a file on the disk so that a power cut leaves all of it or none."""

import errno
import os
import secrets
import shutil
from pathlib import Path


def place(draft: Path, target: Path) -> None:
    """Give a finished file its name. It is on the disk when this returns."""
    if not target.parent.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        flush(target.parent.parent)
    flush(draft)
    try:
        draft.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = target.with_name(f".{secrets.token_hex(8)}~")  # its folder is on another disk
        try:
            shutil.move(draft, beside)
            flush(beside)
            beside.replace(target)
        finally:
            beside.unlink(missing_ok=True)
    flush(target.parent)


def flush(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
