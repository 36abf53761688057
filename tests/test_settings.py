from django.conf import settings


def test_each_test_process_has_settings_and_so_a_home_of_its_own():
    """Under Harken's settings, parallel workers share a home and delete each other's files."""
    assert settings.SETTINGS_MODULE == "tests.settings"
