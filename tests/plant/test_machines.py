import pytest

from ml_core.errors import Refusal
from plant import machines
from plant.models import Machine


def add(name, **place):
    return machines.add(machines.described(name, **place), by=None)


def test_a_key_outlasts_every_renaming(machine, people):
    for name in ("Fan 1", "fan 1", "blower"):
        machines.rename(machine, name, by=people["admin"])
    assert (machines.find("BLOWER").key, machines.find("fan-1")) == ("fan-1", None)


def test_a_name_that_was_given_up_comes_with_a_key_of_its_own(machine, people):
    machines.rename(machine, "old fan", by=people["admin"])
    add("FAN-1 (2)")
    second = Machine.objects.create(name="FAN-1")
    machines.rename(second, "newer fan", by=people["admin"])
    assert (second.key, add("fan-1").key) == ("FAN-1 (3)", "fan-1 (4)")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("ölpumpe", "already"), (" ", "a name"), ("a" * 101, "at most 100"), ("a\0", "control")],
)
def test_a_name_that_will_not_do_is_refused(machine, people, name, cause):
    add("Ölpumpe")
    with pytest.raises(Refusal, match=cause):
        add(name)
    with pytest.raises(Refusal, match=cause):
        machines.rename(machine, name, by=people["admin"])


def test_a_name_may_be_in_any_script(db):
    name = "پمپ\N{ZERO WIDTH NON-JOINER}ها 펌프"  # noqa: RUF001
    assert add(name) == machines.find(name)


def test_letter_case_never_makes_two_areas_or_types_of_one(machine, people):
    add("pump-1", type="Pump", area="Kühlhaus Ö")
    add("pump-2", type="PUMP", area=" kühlhaus  ö")
    machines.place(machine, by=people["admin"], type="pump", area="KÜHLHAUS Ö")
    assert set(Machine.objects.values_list("type", "area")) == {("Pump", "Kühlhaus Ö")}
