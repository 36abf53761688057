from dataclasses import replace

import pytest

from ml_core import model
from ml_core.results import Verdict
from ml_core.sound.classifier import Classifier
from ml_core.sound.features import band_of
from ml_core.sound.simulator import FAULTS, simulate

PUMPS = ("pump 0", "pump 1", "pump 2")
TYPES = dict.fromkeys(PUMPS, "pump")


def sound(machine, fault=None, seed=500):
    return simulate("pump", PUMPS.index(machine), seed, fault, 4.0)


@pytest.fixture(scope="module", autouse=True)
def brief_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Classifier, "PRESET", replace(Classifier.PRESET, min_steps=30, epochs=1))
        yield


@pytest.fixture(scope="module")
def clips(studio):
    def clips(machine, fault, count, label=None):
        sounds = (sound(machine, fault, seed) for seed in range(count))
        label = label or fault or "normal"
        return [studio.example(machine, each, label, episode=fault) for each in sounds]

    return clips


@pytest.fixture(scope="module")
def healthy(clips):
    return [example for machine in PUMPS for example in clips(machine, None, 12)]


@pytest.fixture(scope="module")
def shared(healthy, clips, tmp_path_factory):
    """Two pumps each know one fault, and the third knows none. It has been saved and loaded."""
    taught = clips("pump 0", "cavitation", 3) + clips("pump 1", "knocking", 3)
    folder = tmp_path_factory.mktemp("shared") / "model"
    model.fit(healthy + taught, types=TYPES).save(folder)
    return model.load(folder)


@pytest.mark.parametrize("machine", PUMPS)
@pytest.mark.parametrize("fault", FAULTS["pump"])
def test_a_fault_taught_on_one_pump_is_named_on_all(shared, studio, machine, fault):
    for seed in (500, 501):
        assert studio.judge(shared, machine, sound(machine, fault, seed)).faults == (fault,)


@pytest.mark.parametrize("machine", PUMPS)
def test_own_and_borrowed_faults_are_named_and_explained_together(shared, studio, machine):
    both = sum(sound(machine, fault) for fault in FAULTS["pump"]) - sound(machine)
    assert studio.judge(shared, machine, both).faults == FAULTS["pump"]
    found = shared.explain(machine, studio.file(both)).faults
    bands = {name: each.values.sum(axis=1).argmax() for name, each in found.items()}
    assert bands["knocking"] <= band_of(2500) < bands["cavitation"]


def test_borrowing_changes_no_score(shared, healthy, studio):
    alone = model.fit(healthy)
    for share in (0, 0.1, 0.4, 1):
        mixed = (1 - share) * sound("pump 2") + share * sound("pump 2", "cavitation")
        before, after = (studio.judge(each, "pump 2", mixed) for each in (alone, shared))
        assert after.score == before.score


@pytest.mark.parametrize("machine", PUMPS)
def test_a_fault_never_met_borrows_no_name(shared, studio, machine):
    usual = sound(machine)
    strangers = [studio.with_tone(usual, 5000), 4 * usual, studio.sound("fan")]
    assert [studio.judge(shared, machine, each).verdict for each in strangers] == ["unknown"] * 3


@pytest.mark.parametrize("types", [dict.fromkeys(PUMPS, ""), TYPES | {"pump 0": "dosing pump"}])
def test_nothing_is_shared_without_a_common_type(healthy, clips, studio, types):
    fitted = model.fit(healthy + clips("pump 0", "cavitation", 3), types=types)
    found = studio.judge(fitted, "pump 1", sound("pump 1", "cavitation"))
    assert found.verdict == Verdict.UNKNOWN


def test_clips_of_several_machines_add_up(healthy, clips, studio):
    singles = clips("pump 0", "cavitation", 1) + clips("pump 1", "cavitation", 1)
    fitted = model.fit(healthy + singles + clips("pump 1", "knocking", 1), types=TYPES)
    assert fitted.faults == ["cavitation"]
    for machine in PUMPS:
        assert studio.judge(fitted, machine, sound(machine, "cavitation")).faults == ("cavitation",)
    assert [note for note in fitted.notes if "needs" in note] == [
        '"knocking" needs 2 clips, of pump 1 or other machines of its type, before it can be named.'
    ]


def test_a_disturbance_is_not_lent_since_it_would_delay_an_alarm(healthy, clips, studio):
    fitted = model.fit(healthy + clips("pump 0", "cavitation", 3, "disturbance"), types=TYPES)
    found = [studio.judge(fitted, each, sound(each, "cavitation")) for each in PUMPS]
    assert [each.disturbance for each in found] == [True, False, False]


def test_a_tone_is_named_where_its_pitch_is_near(healthy, studio):
    def whine(machine, hz, seed=500):
        return studio.with_tone(sound(machine, seed=seed), hz)

    taught = [studio.example("pump 0", whine("pump 0", 3000, seed), "whine") for seed in range(3)]
    fitted = model.fit(healthy + taught, types=TYPES)
    found = [studio.judge(fitted, "pump 1", whine("pump 1", hz)) for hz in (2970, 3030, 4000)]
    assert [each.verdict for each in found] == ["fault", "fault", "unknown"]
