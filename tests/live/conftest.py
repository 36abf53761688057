import os
import shutil

import pytest
from playwright.sync_api import expect

from tests import services
from tests.live.installation import Installation, chromium, find_browser

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def redis():
    with services.Redis() as redis:
        yield redis


@pytest.fixture(scope="module")
def urls(request):
    """The settings that choose the mode."""
    if not services.WANTED:
        return {}
    postgres, redis = map(request.getfixturevalue, ("postgres", "redis"))
    return {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url()}


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """An empty SQLite database. Copying it saves each module the migrations."""
    installation = Installation(tmp_path_factory.mktemp("migrated"))
    installation.python("from django.db import connection; connection.close()")
    return installation.folder / "home/harken.sqlite3"


@pytest.fixture(scope="module")
def installation(request, tmp_path_factory, urls):
    """One that has not been started."""
    folder = tmp_path_factory.mktemp("live")
    if not urls:
        (folder / "home").mkdir(mode=0o700)
        shutil.copy(request.getfixturevalue("migrated"), folder / "home")
    return Installation(folder, **urls)


@pytest.fixture(scope="module")
def harken(installation):
    installation.start()
    yield installation
    installation.stop()
    assert "Traceback" not in installation.log.read_text(), installation.log.read_text()


@pytest.fixture(scope="module")
def _chromium():
    if not find_browser() and not os.environ.get("CI"):
        pytest.skip("needs Chromium or Chrome, on PATH or in HARKEN_TEST_BROWSER")
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(_chromium):
    yield _chromium
    for context in _chromium.contexts:
        context.close()
