import pytest

from feedback.models import TrainingRun
from harken import warming
from ml_core import model
from ml_core.photos import weights
from ml_core.results import Kind


@pytest.fixture
def warmed(monkeypatch, db):
    warmed = []
    monkeypatch.setattr(model, "warm_up", lambda explain, device, kinds: warmed.extend(kinds))
    return warmed


def test_a_kind_is_warmed_once_and_only_when_the_plant_first_trains_it(warmed):
    cold = set(Kind)
    warming.warm_those_in_use(cold, explain=False)
    assert not warmed
    TrainingRun.objects.create(kind=Kind.SENSORS)
    for _look in range(2):
        warming.warm_those_in_use(cold, explain=False)
    assert warmed == [Kind.SENSORS]


def test_photos_are_warmed_when_their_network_has_arrived(warmed, monkeypatch):
    cold = set(Kind)
    TrainingRun.objects.create(kind=Kind.PHOTO)
    for arrived, expected in ((False, []), (True, [Kind.PHOTO])):
        monkeypatch.setattr(weights, "at_hand", lambda arrived=arrived: arrived)
        warming.warm_those_in_use(cold, explain=False)
        assert warmed == expected
