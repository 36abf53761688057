import subprocess
import sys

from detection.notifications import coverage, recipients
from plant.models import Machine


def test_it_warns_until_every_area_has_someone_who_hears_of_alarms(add, django_assert_num_queries):
    areas = ["Hall", "Yard", "Roof", ""]
    Machine.objects.bulk_create(Machine(name=str(i), area=areas[i % 4]) for i in range(500))
    add("boss", escalations_only=True)
    assert coverage.warning() == "No one is notified of alarms."
    add("a", areas=["Hall"])
    with django_assert_num_queries(2):
        assert coverage.warning() == "No one is notified of alarms in 2 areas, such as Roof."
    add("b", areas=["Roof"])
    assert coverage.warning() == "No one is notified of alarms in Yard."
    add("c", areas=["Yard"])
    assert coverage.warning() == "No one is notified of alarms on machines that have no area."
    everywhere = add("d")
    assert coverage.warning() == ""
    recipients.pause(everywhere, by=None)
    assert coverage.warning()


def test_recipients_follow_an_area_that_is_renamed_or_merged(add):
    one, both, every = add("1", areas=["Hall"]), add("2", areas=["Hall", "Yard"]), add("3")
    recipients.rename_area("Hall", "Yard")
    for recipient in (one, both, every):
        recipient.refresh_from_db()
    assert [one.areas, both.areas, every.areas] == [["Yard"], ["Yard"], []]


def test_pages_load_without_apprise():
    code = "import django, sys; django.setup(); import harken.urls; print('apprise' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
