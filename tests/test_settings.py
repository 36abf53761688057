from django.conf import settings
from django.db import connection

from tests import services


def test_each_test_process_has_settings_and_so_a_home_of_its_own():
    """Under Harken's settings, parallel workers share a home and delete each other's files."""
    assert settings.SETTINGS_MODULE == "tests.settings"


def test_the_database_and_the_broker_are_those_of_the_mode(db):
    assert (connection.vendor == "postgresql") == services.WANTED
    assert settings.CELERY_BROKER_URL.startswith("redis:") == services.WANTED
