import pytest

from detection import list_imports
from ml_core.errors import Refusal
from plant import machines
from plant.machine_lists import Entry
from plant.models import AuditEntry, Machine

ENTRIES = [
    Entry(2, "FAN-1", area="Yard", criticality=2),
    Entry(3, "pump/2", area="YARD", criticality=0.5),
]


def plant():
    return list(Machine.objects.values_list("name", "type", "area", "criticality"))


def test_a_list_adds_and_changes_and_a_repeat_does_nothing(machine, people):
    machines.place(machine, by=people["admin"], type="fan")
    previewed = list_imports.plan(ENTRIES).digest
    assert plant() == [("fan-1", "fan", "", 1)]

    list_imports.apply(ENTRIES, previewed=previewed, by=people["admin"])
    assert plant() == [("fan-1", "fan", "Yard", 2), ("pump/2", "pump", "Yard", 0.5)]
    audited = AuditEntry.objects.count()
    assert list_imports.apply(ENTRIES, previewed=previewed, by=people["admin"]).same == 2
    assert AuditEntry.objects.count() == audited


def test_one_bad_row_and_nothing_is_done(machine, people):
    with pytest.raises(Refusal, match="row 4: A criticality"):
        list_imports.apply(
            [*ENTRIES, Entry(4, "x", criticality=0)], previewed="", by=people["admin"]
        )
    assert plant() == [("fan-1", "", "", 1)]


def test_nothing_is_done_that_the_preview_did_not_show(machine, people):
    previewed = list_imports.plan(ENTRIES).digest
    machines.rename(machine, "blower", by=people["admin"])
    with pytest.raises(Refusal, match="since your preview"):
        list_imports.apply(ENTRIES, previewed=previewed, by=people["admin"])
    assert plant() == [("blower", "", "", 1)]
