import pytest
from django.core.exceptions import PermissionDenied

from detection import episodes
from detection.models import Alarm, ModelVersion, Prediction
from feedback.labelling import fault_types
from feedback.models import Label
from feedback.reviewing import reviews
from feedback.versions import datasets, runs
from ml_core.errors import Refusal
from plant import faults
from plant.errors import Conflict
from plant.models import AuditEntry, FaultType
from tests import sounds


@pytest.fixture
def by(people):
    return {"by": people["supervisor"]}


def named(name):
    return faults.named([name])[0]


def former():
    return dict(
        FaultType.objects.exclude(replaced_by=None).values_list("name", "replaced_by__name")
    )


def test_a_rename_shows_everywhere_and_alerts_no_one_again(alarm, people, by):
    alarm.evidence.update(verdict="fault", faults=["rub", "whine"])
    Alarm.objects.update(verdict="fault", faults=["rub", "whine"], alerted_faults=["rub", "whine"])
    review = reviews.submit(alarm, by=people["operator"], decision="confirm")
    run = runs.start("sound", by=people["admin"])
    before = datasets.freeze(run).hash

    fault_types.rename(named("whine"), " Bearing  Wear", **by)
    alarm.refresh_from_db()
    review.refresh_from_db()
    now = ["bearing wear", "rub"]
    assert alarm.faults == alarm.alerted_faults == review.faults == now
    assert review.labels.get().classes == tuple(now)
    assert not episodes.has_worsened(alarm, list(Prediction.objects.filter(alarm=alarm)))
    assert datasets.freeze(run).hash != before
    assert AuditEntry.objects.get(action="fault_renamed").detail == "whine → bearing wear"


def test_former_names_resolve_in_one_step_and_can_be_taken_again(by):
    fault = named("a")
    fault_types.rename(fault, "b", **by)
    fault_types.merge(fault, named("c"), **by)
    assert former() == {"a": "c", "b": "c"}
    assert faults.tidy(["A", "b", "d"]) == ["c", "d"]
    fault_types.rename(named("c"), "a", **by)
    assert former() == {"b": "a", "c": "a"}
    assert [fault.name for fault in faults.in_use()] == ["a"]


def test_a_merge_joins_episodes_and_a_folder_with_a_former_name_adds_nothing(watched, teach, by):
    teach(sounds.faulty, range(3), "whine")
    teach(sounds.faulty, [3], "whine", "squeal")
    teach(sounds.faulty, [4], "squeal", machine="fan-2")
    ModelVersion.objects.update(faults=["squeal"])
    before = fault_types.standings(list(faults.in_use()))
    assert [(s.episodes, s.too_few, s.live) for s in before] == [(2, True, True), (4, True, False)]

    fault_types.merge(named("squeal"), named("whine"), **by)
    [after] = fault_types.standings(list(faults.in_use()))
    assert (after.episodes, after.too_few, after.live) == (5, False, True)
    assert (after.machines, after.former_names) == (["fan-1", "fan-2"], ["squeal"])
    assert {label.classes for label in Label.objects.filter(statement="fault")} == {("whine",)}
    assert teach(sounds.faulty, [4], "squeal", machine="fan-2").repeated == 1


@pytest.mark.parametrize(
    ("own", "other", "kept"), [(50, 20, 50), (20, 50, 50), (50, None, 50), (3, None, None)]
)
def test_a_merge_keeps_the_higher_cost_be_it_the_usual_one(by, own, other, kept):
    a, b = (FaultType.objects.create(name=n, miss_cost=c) for n, c in [("a", own), ("b", other)])
    fault_types.merge(a, b, **by)
    fault_types.rename(b, "c", **by)
    assert faults.in_use().get().miss_cost == kept


@pytest.mark.parametrize(
    ("name", "cause"),
    [("A", "differs"), (" ", "differs"), ("c", "merge"), ("b", "means c"), ("normal", "cannot")],
)
def test_a_name_that_is_no_change_or_is_taken_is_refused(by, name, cause):
    fault_types.rename(named("b"), "c", **by)
    with pytest.raises(Refusal, match=cause):
        fault_types.rename(named("a"), name, **by)


def test_the_second_to_merge_is_told_and_an_operator_may_not(people, by):
    a, b = named("a"), named("b")
    with pytest.raises(PermissionDenied):
        fault_types.merge(a, b, by=people["operator"])
    with pytest.raises(Refusal, match="another"):
        fault_types.merge(a, named("a"), **by)
    fault_types.merge(named("a"), named("b"), **by)
    with pytest.raises(Conflict, match="already become"):
        fault_types.merge(b, a, **by)


def test_the_api_renames_and_merges(api):
    a, _b = named("a"), named("b")
    client = api("supervisor")
    assert client.post(f"fault-types/{a.id}/rename/", {"name": "C"}).json()["name"] == "c"
    assert client.post(f"fault-types/{a.id}/merge/", {"into": "z"}).status_code == 400
    merged = client.post(f"fault-types/{a.id}/merge/", {"into": "b"}).json()
    assert merged["former_names"] == ["a", "c"]
    assert client.get("fault-types/").json()["results"] == [merged]
