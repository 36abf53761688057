"""HARKEN_HOME, the one folder that holds an installation's state."""

import os
import secrets
from pathlib import Path

from filelock import FileLock

FOLDERS = ("broker", "captures", "models", "readings", "scratch")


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
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    django.setup()
    with FileLock(path() / "setup.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
