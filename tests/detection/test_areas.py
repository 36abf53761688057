import pytest

from detection import areas, register
from detection.models.notifications import Recipient
from ml_core.errors import Refusal
from plant.models import Machine


@pytest.fixture
def admin(people):
    for name, area in {"a": "Hall", "b": "Hall", "c": "Yard", "d": ""}.items():
        Machine.objects.create(name=name, area=area)
    Recipient.objects.create(name="fitters", areas=["Hall"])
    return people["admin"]


def test_counts_are_of_machines_in_service_whatever_the_letter_case(admin):
    Machine.objects.create(name="e", area="hall")
    register.retire(Machine.objects.get(name="c"), by=admin)
    assert list(areas.counts().items()) == [("Hall", 3), ("Yard", 0), ("", 1)]


@pytest.mark.parametrize("name", ["HALL", "Workshop"])
def test_those_notified_follow_a_renaming(admin, name):
    areas.rename("hall", name, by=admin)
    assert areas.counts() == {name: 2, "Yard": 1, "": 1}
    assert Recipient.objects.get().areas == [name]


def test_those_notified_follow_a_merge(admin):
    areas.merge("Hall", "yard", by=admin)
    assert areas.counts() == {"Yard": 3, "": 1}
    assert Recipient.objects.get().areas == ["Yard"]


@pytest.mark.parametrize(
    ("change", "area", "other", "cause"),
    [
        (areas.rename, "Hall", "yard", "Merge the two"),
        (areas.rename, "Cellar", "Roof", "no longer"),
        (areas.merge, "Hall", "hall", "two different"),
        (areas.merge, "Hall", "Roof", "no longer"),
    ],
)
def test_a_change_that_would_surprise_is_refused(admin, change, area, other, cause):
    with pytest.raises(Refusal, match=cause):
        change(area, other, by=admin)
