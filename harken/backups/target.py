"""The installation that a backup goes into: empty before, and empty again if that fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.utils.translation import gettext as _
from filelock import FileLock, Timeout

from harken.backups import archive, schema
from harken.home import RESTORING
from ml_core.errors import Refusal
from plant import files

SIGNS_OF_USE = {"plant_user", "plant_machine"}
COMMITS = {
    "sqlite": ("PRAGMA synchronous = NORMAL", "PRAGMA synchronous = FULL"),
    "postgresql": ("SET synchronous_commit = off", "RESET synchronous_commit"),
}


@contextmanager
def claimed() -> Iterator[None]:
    """Refuses one that is running or in use, and keeps it from starting during the block."""
    try:
        serving = FileLock(settings.HOME / "serve.lock").acquire(blocking=False)
    except Timeout:
        why = _("Harken is running in %(home)s; restore into a new HARKEN_HOME.")
        raise Refusal(why % {"home": settings.HOME}) from None
    with serving, FileLock(settings.HOME / "setup.lock"):
        _require_empty()
        yield


@contextmanager
def being_filled() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {RESTORING} (store text)")
        cursor.execute(f"INSERT INTO {RESTORING} VALUES (%s)", [_store()])
    try:
        with _commits_that_do_not_wait():
            _clear()
            yield
    except BaseException:
        with suppress(Error, OSError):  # then it stays marked, and the first error is the news
            _clear()
            _drop({RESTORING})
        raise
    _drop({RESTORING})


@contextmanager
def _commits_that_do_not_wait() -> Iterator[None]:
    """For the disk. The first commit after the block puts them all there."""
    quick, usual = COMMITS[connection.vendor]
    connection.cursor().execute(quick)
    try:
        yield
    finally:
        with suppress(Error):
            connection.cursor().execute(usual)


def _require_empty() -> None:
    tables, begun = set(connection.introspection.table_names()), []
    if RESTORING in tables:
        begun = _column(f"SELECT store FROM {RESTORING}")
    elif tables and not _are_unused(tables):
        raise Refusal(
            _("the database is not empty; restore into a new HARKEN_HOME, or a new database.")
        )
    folders = files.folders().values()
    if _store() not in begun and any(next(files.stored(folder), None) for folder in folders):
        why = _("%(store)s already holds stored files; restore into an empty place.")
        raise Refusal(why % {"store": _store()})


def _are_unused(tables: set[str]) -> bool:
    """Whether they are only what a first `harken serve` or `harken doctor` makes."""
    known = schema.after(schema.applied(connection))
    if not known or not tables <= {*known.tables, MigrationRecorder.Migration._meta.db_table}:
        return False
    return not any(_column(f"SELECT 1 FROM {name} LIMIT 1") for name in tables & SIGNS_OF_USE)


def _clear() -> None:
    for folder in files.folders().values():
        stored = {folder / f.path.relative_to(folder).parts[0] for f in files.stored(folder)}
        for entry in stored.union(folder.glob("*")):
            if archive.takes(entry.name):
                files.delete(entry)
    _drop(set(connection.introspection.table_names()) - {RESTORING})


def _drop(tables: set[str]) -> None:
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    with connection.constraint_checks_disabled(), transaction.atomic():
        for table in tables:
            with connection.cursor() as cursor:
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")


def _store() -> str:
    return settings.FILES_URL or str(settings.HOME)


def _column(query: str) -> list[object]:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return [value for [value] in cursor.fetchall()]
