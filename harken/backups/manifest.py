"""A backup's first member, which says what the rest holds."""

import json
from dataclasses import asdict, dataclass
from typing import IO, Any

from django.utils.translation import gettext as _

from harken import __version__
from harken.backups import archive
from ml_core.errors import Refusal

NAME = "harken-backup.json"
FORMAT = 1
MOST_BYTES = 2**20


@dataclass(frozen=True)
class Contents:
    """Of one table."""

    columns: list[str]
    rows: int
    last_id: int  # ever given out: other rows remember how far they have read by such ids


@dataclass(frozen=True)
class Manifest:
    made_at: str
    secret_key: str
    migrations: list[str]  # as "plant.0001_initial"
    tables: dict[str, Contents]
    version: str = __version__
    format: int = FORMAT

    def dumps(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()


def begins(file: IO[bytes]) -> bool:
    """Whether a file starts as a backup does."""
    start = file.read(len(NAME) + 1)
    file.seek(0)
    return start == f"{NAME}\0".encode()


def read(member: archive.Member) -> Manifest:
    try:
        found = json.loads(member.content(MOST_BYTES))
        if found["format"] > FORMAT:
            raise too_new()
        tables = {name: Contents(**contents) for name, contents in found.pop("tables").items()}
        manifest = Manifest(**found, tables=tables)
        _require(str, manifest.made_at, manifest.secret_key, manifest.version, *manifest.migrations)
        for contents in tables.values():
            _require(str, *contents.columns)
            _require(int, contents.rows, contents.last_id)
        if not manifest.secret_key.encode():
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise archive.damaged() from None
    return manifest


def too_new() -> Refusal:
    return Refusal(_("a later version of Harken made this backup; upgrade, then restore it."))


def _require(kind: type, *values: Any) -> None:
    if any(type(value) is not kind for value in values):
        raise TypeError
