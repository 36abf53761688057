"""Which tests run in which mode. HARKEN_TEST_MODE=production is PostgreSQL and Redis."""

import os

import pytest

from tests import services

MARKS = {
    "embedded": "runs in embedded mode only, although it uses the database",
    "production": "runs in production mode only",
    "both_modes": "runs in both, as does any test that uses this process's database",
}
MODE = "production" if services.WANTED else "embedded"


def pytest_configure(config):
    for name, meaning in MARKS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    # The long modules go first, so that the two processes end together.
    items[:] = sorted(filter(belongs, items), key=lambda item: item.path.parent.name != "live")


def belongs(item):
    for mode in ("embedded", "production"):
        if item.get_closest_marker(mode):
            return mode == MODE
    marked = any(map(item.get_closest_marker, ("both_modes", "django_db")))
    return MODE == "embedded" or marked or "django_db_setup" in item.fixturenames


def pytest_runtest_setup():
    if services.WANTED:
        need_services()


def need_services():
    if not services.INSTALLED:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL and Redis")


@pytest.fixture(scope="session")
def postgres():
    """A server for the installations that tests start, each with a `new_database()`."""
    need_services()
    with services.Postgres(**services.UNSAFE) as server:
        yield server
