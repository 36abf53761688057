"""HARKEN_HOME, the one folder that holds an installation's state."""

import os
import secrets
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock

from ml_core.errors import Refusal
from ml_core.language import gettext as _

FOLDERS = ("broker", "captures", "models", "readings", "scratch")
# While this table is there Harken will not start, and a restore may throw away what it finds.
RESTORING = "harken_restoring"
MIGRATING = 2**32  # the number of a lock; those of plant.locks are smaller


def path() -> Path:
    return Path(os.environ.get("HARKEN_HOME") or "~/.harken").expanduser().resolve()


def secret_key() -> str:
    file = path() / "secret-key"
    return file.read_text() if file.exists() else ""


def prepare() -> None:
    """Make the folder, for its owner alone, and point Django at Harken's settings."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "harken.settings"
    os.environ["HARKEN_HOME"] = str(path())
    os.umask(0o077)
    for folder in FOLDERS:
        (path() / folder).mkdir(parents=True, exist_ok=True)
    with FileLock(path() / "setup.lock"):
        if not secret_key():
            (path() / "secret-key").write_text(secrets.token_urlsafe(48))


def open_installation() -> None:
    """Set Django up on this installation, making and migrating it if need be."""
    prepare()
    import django
    from django.db import OperationalError

    from plant import logs

    django.setup()
    logs.take_role("command")
    with FileLock(path() / "setup.lock"):
        try:
            _migrate()
        except OperationalError as error:
            why = _("The database cannot be used; check that it runs and has room (%(why)s)")
            raise Refusal(why % {"why": str(error).partition("\n")[0]}) from error


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    if RESTORING in connection.introspection.table_names():
        raise Refusal(_("A restore has not finished; wait for it, or run harken restore again"))
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return
    with connection.cursor() as cursor, ExitStack() as ending:
        if connection.vendor == "postgresql":  # another host may be about to do the same
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATING])
            ending.callback(cursor.execute, "SELECT pg_advisory_unlock(%s)", [MIGRATING])
        call_command("migrate", verbosity=0, skip_checks=True)
