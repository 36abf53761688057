"""The S3 bucket of HARKEN_FILES_URL. A file's key is its place in the cache."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files import File
from django.utils.translation import gettext as _

from plant.outages import Outage


class Unavailable(Outage, ConnectionError):
    """S3 is down, or turns Harken away. That says nothing of the file, so try again later."""


def put(source: Path, path: Path) -> None:
    with _reached() as storage, source.open("rb") as file:
        storage.save(_name(path), File(file))


def get(path: Path, target: Path) -> bool:
    """Says whether the bucket has it."""
    with _reached() as storage:
        try:
            # Not `storage.open`, to which a missing bucket is the same as a missing file.
            body = storage.bucket.Object(_key(storage, path)).get()["Body"]
        except storage.bucket.meta.client.exceptions.NoSuchKey:
            return False
        with target.open("wb") as file:
            shutil.copyfileobj(body, file, 2**20)
    return True


def delete(path: Path) -> None:
    with _reached() as storage:
        storage.delete(_name(path))


def listed(path: Path) -> Iterator[tuple[Path, int, datetime]]:
    """The file at a path, or all that are below it, with their bytes and times of writing."""
    with _reached() as storage:
        key = _key(storage, path)
        for found in storage.bucket.objects.filter(Prefix=key):
            below = found.key.removeprefix(key)
            if below[:1] in ("", "/") and not below.endswith("/") and ".." not in below.split("/"):
                yield path / below.lstrip("/"), found.size, found.last_modified


def _name(path: Path) -> str:
    return path.relative_to(settings.CACHE_DIR).as_posix()


def _key(storage: Any, path: Path) -> str:
    return f"{storage.location}/{_name(path)}".lstrip("/")


@contextmanager
def _reached() -> Iterator[Any]:
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield _storage(settings.FILES_URL)
    except (Boto3Error, BotoCoreError, ClientError) as error:
        # Not the error's own words, which may hold an address with a password.
        code = isinstance(error, ClientError) and error.response.get("Error", {}).get("Code")
        about = {"url": settings.FILES_URL, "why": code or type(error).__name__}
        raise Unavailable(_("%(url)s: the files cannot be reached (%(why)s).") % about) from None


@cache
def _storage(url: str) -> Any:
    from botocore.config import Config
    from storages.backends.s3 import S3Storage

    # A sender or a job tries again by itself, so neither is kept waiting here.
    retries: Any = {"mode": "standard", "total_max_attempts": 2}
    config = Config(connect_timeout=3, read_timeout=20, retries=retries, max_pool_connections=32)
    parts = urlsplit(url)
    return S3Storage(bucket_name=parts.netloc, location=parts.path.strip("/"), client_config=config)
