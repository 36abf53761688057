import pytest
from django.core.exceptions import PermissionDenied

from detection import deployments
from detection.models import Deployment, ModelVersion
from feedback.models import TrainingRun
from feedback.versions import promotion
from plant import machines
from plant.errors import Conflict


@pytest.fixture
def fans(machine):
    return [machine, machines.add(machines.described("fan-2"), by=None)]


@pytest.fixture
def promoted(fans, people):
    def promoted(name):
        version = ModelVersion.objects.create(kind="sound", folder_name=name, miss_cost=10)
        version.machines.set(fans)
        TrainingRun.objects.create(kind="sound", version=version, status="done")
        promotion.promote(version, by=people["admin"])
        return version

    return promoted


def live(fans):
    return "".join(deployments.live_version(fan, "sound").folder_name for fan in fans)


def test_each_machine_rolls_back_to_what_it_had(fans, promoted, people):
    admin, (_a, b) = people["admin"], map(promoted, "ab")
    promotion.roll_back(b, by=admin, machines=fans[:1])
    assert live(fans) == "ab"
    with pytest.raises(Conflict):
        promotion.roll_back(b, by=admin, machines=fans)
    promotion.roll_back(promoted("c"), by=admin)
    assert live(fans) == "ab"


def test_a_rollback_never_returns_to_a_version_that_was_rolled_back(fans, promoted, people):
    admin, (a, b, c) = people["admin"], map(promoted, "abc")
    with pytest.raises(PermissionDenied):
        promotion.roll_back(c, by=people["supervisor"])
    promotion.roll_back(c, by=admin)
    promotion.roll_back(b, by=admin)
    assert live(fans) == "aa"
    with pytest.raises(Conflict, match="replaced nothing"):
        promotion.roll_back(a, by=admin)


def test_a_pass_lapses_when_any_machine_s_live_version_changes(fans, promoted, people):
    admin, (_a, b) = people["admin"], map(promoted, "ab")
    promotion.roll_back(b, by=admin, machines=fans[:1])
    candidate = ModelVersion.objects.create(kind="sound", folder_name="c", miss_cost=10)
    candidate.machines.set(fans)
    compared = {"against": deployments.by_machine(Deployment.objects.all())}
    TrainingRun.objects.create(kind="sound", version=candidate, gate="passed", comparison=compared)
    assert not promotion.objection(candidate)
    promotion.roll_back(b, by=admin)
    with pytest.raises(Conflict, match="has gone live since"):
        promotion.promote(candidate, by=admin)
