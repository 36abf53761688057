import os

import pytest
from playwright.sync_api import expect

from tests import services
from tests.live.installation import Installation, chromium, find_browser

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def urls(request):
    """The settings that choose the mode."""
    if not services.WANTED:
        yield {}
        return
    database = request.getfixturevalue("postgres").new_database()
    with services.Redis() as redis:
        yield {"DATABASE_URL": database, "REDIS_URL": redis.url()}


@pytest.fixture(scope="module")
def harken(tmp_path_factory, urls):
    installation = Installation(tmp_path_factory.mktemp("live"), **urls)
    installation.start()
    yield installation
    installation.stop()
    assert "Traceback" not in installation.log.read_text(), installation.log.read_text()


@pytest.fixture
def browser():
    if not find_browser() and not os.environ.get("CI"):
        pytest.skip("needs Chromium or Chrome, on PATH or in HARKEN_TEST_BROWSER")
    with chromium() as browser:
        yield browser
