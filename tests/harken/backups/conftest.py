"""Whole installations, each with a database of its own, used in turn by the test's process."""

import shutil
from contextlib import contextmanager
from unittest import mock

import environ
import pytest
from django.db import connections
from django.test import override_settings

from harken.backups import restoring
from tests import buckets
from tests.stored import facts

ENGINE = "harken.postgres"


@pytest.fixture(scope="session")
def installation(django_db_blocker):
    """`with installation(folder):` is as if that were HARKEN_HOME."""

    @contextmanager
    def installation(folder, database_url="", files_url=""):
        sqlite = {"NAME": folder / "harken.sqlite3", "TEST": {}}
        own = connections.settings["default"] | sqlite
        database = environ.Env.db_url_config(database_url, ENGINE) if database_url else own
        key = folder / "secret-key"
        settings = buckets.host(folder, files_url)
        settings["SECRET_KEY"] = key.read_text() if key.exists() else f"new key of {folder}"
        usual, databases = connections["default"], {"default": database}
        with (
            django_db_blocker.unblock(),
            override_settings(**settings),
            mock.patch.dict(connections.settings, connections.configure_settings(databases)),
        ):
            connections["default"] = connections.create_connection("default")
            try:
                yield folder
            finally:
                connections["default"].close()
                connections["default"] = usual

    return installation


@pytest.fixture(scope="session")
def restored(installation, tmp_path_factory):
    """Gives the folder of a stored version's installation, to be copied, and what was known."""
    done = {}

    def restored(backup=None):
        if (backup := backup or facts.backups()[-1]) not in done:
            plain, known = facts.unpacked(backup, tmp_path_factory.mktemp("stored"))
            with installation(plain.with_name("home")) as home:
                restoring.restore(plain, lambda *_progress: None)
            done[backup] = home, known
        return done[backup]

    return restored


@pytest.fixture
def plant(installation, restored, tmp_path):
    """The test runs in a copy of the newest."""
    home, known = restored()
    with installation(shutil.copytree(home, tmp_path / "plant")):
        yield known
