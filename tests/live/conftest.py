import os

import pytest
from playwright.sync_api import expect

from tests.live.installation import Installation, chromium, find_browser

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def harken(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("live"))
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
