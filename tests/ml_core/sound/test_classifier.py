from dataclasses import replace

import numpy as np
import pytest
import soxr

from ml_core import decision, model, registry
from ml_core.costs import Costs
from ml_core.detector import Job
from ml_core.results import Verdict
from ml_core.sound import training
from ml_core.sound.baseline import Baseline
from ml_core.sound.classifier import Classifier
from ml_core.sound.features import analyse
from ml_core.sound.lessons import prepare
from ml_core.sound.simulator import FAULTS
from ml_core.sound.training_set import gather
from ml_core.sound.witnesses import PRIOR_WEIGHTS
from ml_core.stage import Variant


@pytest.fixture
def pump(healthy_examples, monkeypatch):
    monkeypatch.setattr(Classifier, "PRESET", replace(Classifier.PRESET, min_steps=30, epochs=1))
    return [example for example in healthy_examples if example.machine == "pump"]


@pytest.mark.parametrize("fault", FAULTS["pump"])
def test_one_episode_teaches_a_faults_name(classifier, studio, fault):
    assert classifier.faults == ["cavitation", "knocking"]
    for seed in range(4):
        found = studio.judge(classifier, "pump", studio.sound("pump", fault, seed=seed))
        assert (found.verdict, found.faults) == (Verdict.FAULT, (fault,))


def test_the_network_itself_tells_the_classes_apart(classifier, studio):
    detector = classifier.detector
    for index, fault in enumerate((None, "cavitation", "knocking")):
        batch = analyse(studio.sound("pump", fault)).batch(detector.mel_rows("pump"))
        assert (detector.logits("pump", batch)[0] > 0).tolist() == (np.arange(3) == index).tolist()


def test_two_faults_at_once_are_both_named(classifier, studio):
    healthy, *faulty = (studio.sound("pump", fault) for fault in (None, *FAULTS["pump"]))
    assert studio.judge(classifier, "pump", sum(faulty) - healthy).faults == FAULTS["pump"]


def test_healthy_clips_stay_normal(classifier, studio):
    sounds = [gain * studio.sound("pump", seed=seed) for seed in range(4) for gain in (0.8, 1.25)]
    assert {studio.judge(classifier, "pump", sound).verdict for sound in sounds} == {"normal"}


def test_a_fault_never_met_is_unknown(classifier, studio):
    sound = studio.sound("pump")
    strangers = [
        studio.with_tone(sound, 5000),
        4 * sound,
        studio.sound("valve"),
        studio.sound("fan"),
    ]
    assert [studio.judge(classifier, "pump", each).verdict for each in strangers] == ["unknown"] * 4


def test_machines_without_labels_score_exactly_as_before(baseline, classifier, studio):
    for fault in (None, *FAULTS["valve"]):
        sound = studio.sound("valve", fault)
        assert studio.judge(classifier, "valve", sound) == studio.judge(baseline, "valve", sound)


def test_short_long_and_muffled_healthy_clips_stay_normal(classifier, studio):
    for seconds in (1, 30):
        sound = studio.sound("pump", seconds=seconds)
        assert studio.judge(classifier, "pump", sound).verdict == Verdict.NORMAL
    muffled = soxr.resample(studio.sound("pump"), 2, 1)
    assert studio.judge(classifier, "pump", muffled, rate=8000).verdict == Verdict.NORMAL


def test_labels_teach_a_fault_too_faint_for_the_baseline(baseline, pump, studio):
    def faint(seed):
        return studio.with_tone(studio.sound("pump", seed=seed), 930, db=-20)

    assert studio.judge(baseline, "pump", faint(9)).verdict == Verdict.NORMAL
    fitted = model.fit(pump + [studio.example("pump", faint(seed), "hum") for seed in range(6)])
    assert not np.array_equal(fitted.detector.stage.weights[1], PRIOR_WEIGHTS)
    assert fitted.notes == []
    assert studio.judge(fitted, "pump", faint(9)).faults == ("hum",)
    assert studio.judge(fitted, "pump", studio.sound("pump", seed=9)).verdict == Verdict.NORMAL
    found = fitted.explain("pump", studio.file(faint(9)))
    assert found.rows[found.values.sum(axis=1).argmax()] == pytest.approx(930, rel=0.15)


def test_a_disturbance_is_marked_and_background_is_not_named(pump, studio):
    fitted = model.fit(
        pump
        + studio.examples("pump", 3, "cavitation", label="disturbance", episode="washdown")
        + studio.examples("pump", 3, "knocking", label="background", episode="unnamed")
    )
    assert fitted.faults == []
    found = [studio.judge(fitted, "pump", studio.sound("pump", fault)) for fault in FAULTS["pump"]]
    assert [(each.verdict, each.disturbance) for each in found] == [
        (Verdict.UNKNOWN, True),
        (Verdict.UNKNOWN, False),
    ]


def test_teaching_a_disturbance_raises_no_score(pump, studio):
    hiss = studio.examples("pump", 3, "cavitation", label="disturbance", episode="washdown")
    before, after = model.fit(pump), model.fit(pump + hiss)
    healthy, hissing = studio.sound("pump"), studio.sound("pump", "cavitation")
    for share in (0, 0.2, 0.5, 1):
        sound = (1 - share) * healthy + share * hissing
        assert studio.judge(after, "pump", sound).score == studio.judge(before, "pump", sound).score


def test_a_fault_is_named_though_it_was_once_background(pump, studio):
    sounds = [studio.sound("pump", "knocking", seed=seed) for seed in range(1, 7)]
    labels = ["background", "knocking"] * 3
    pairs = zip(sounds, labels, strict=True)
    fitted = model.fit(pump + [studio.example("pump", *pair) for pair in pairs])
    assert studio.judge(fitted, "pump", studio.sound("pump", "knocking")).faults == ("knocking",)


def test_a_class_of_one_clip_is_said_to_be_too_small(pump, studio):
    fitted = model.fit(pump + studio.examples("pump", 1, "knocking"))
    assert fitted.faults == []
    assert '"knocking" needs 2 clips of pump before it can be named.' in fitted.notes
    assert studio.judge(fitted, "pump", studio.sound("pump", "knocking")).verdict == "unknown"


def test_healthy_clips_wrongly_labelled_do_not_flag_the_others(pump, studio):
    wrong = [studio.example("pump", studio.sound("pump", seed=seed), "ghost") for seed in range(3)]
    fitted = model.fit(pump + wrong)
    sounds = (studio.sound("pump", seed=seed) for seed in range(3, 15))
    assert {studio.judge(fitted, "pump", sound).verdict for sound in sounds} == {"normal"}


@pytest.mark.parametrize("miss_cost", [1, 10])
def test_costs_weigh_on_the_loss_but_not_on_the_odds(pump, studio, miss_cost):
    """Where the same sounds are as often faulty as healthy, the true log odds are 0."""
    data = gather(pump + studio.examples("pump", 2, "knocking"), Job())
    lessons = prepare(data, Baseline.fit(data, Job()), Classifier.PRESET.mel_rows, Job())
    lessons = replace(lessons, mels=[lessons.mels[0]] * len(lessons.mels))
    preset = replace(Classifier.PRESET, min_steps=80)
    network = training.train(lessons, preset, Job(costs=Costs(miss_cost)))
    assert training.logits(network, lessons)[0, 1] == pytest.approx(0, abs=0.6)


@pytest.mark.parametrize("variant", sorted(set(Variant) - {Variant.CALIBRATED}))
def test_each_published_variant_names_a_fault_by_the_network_alone(pump, studio, variant):
    labelled = studio.examples("pump", 3, "cavitation")
    labelled += studio.examples("pump", 2, "knocking", label="background")
    fitted = model.fit(pump + labelled, variant=variant)
    assert fitted.detector.stage.weights[:, :-1].tolist() == [[1], [1]]
    found = [studio.judge(fitted, "pump", studio.sound("pump", f)) for f in (None, "cavitation")]
    assert [each.faults for each in found] == [(), ("cavitation",)]


@pytest.mark.parametrize("method", ["open-set", "cost-sensitive"])
def test_the_output_stages_names_choose_the_classifier(method):
    assert registry.detector("sound", method) is Classifier


def test_a_faint_fault_is_scored_by_its_own_cost_and_not_by_anothers(classifier, studio):
    sound = studio.sound("pump")
    sound += 0.5 * (studio.sound("pump", "cavitation") - sound)
    evidence, _ = studio.judge(classifier, "pump", sound).evidence
    evidence = replace(evidence, deviation=np.zeros(1))

    def score(**by_fault):
        return decision.scores(evidence, Costs(1, by_fault))[0]

    assert score(knocking=50) == score() < score(cavitation=50)


def test_clips_of_several_machines_get_the_same_verdicts_together_as_alone(classifier, studio):
    sounds = [
        ("pump", studio.sound("pump", "knocking")),
        ("fan", studio.sound("fan")),
        ("pump", np.zeros(20_000)),
        ("pump", studio.sound("pump", seconds=45)),
        ("pump", studio.sound("pump", "cavitation")),
    ]
    sources = [(machine, studio.file(samples)) for machine, samples in sounds]
    for source, together in zip(sources, classifier.predict_each(sources), strict=True):
        for one, other in zip(together, classifier.predict(*source), strict=True):
            assert (one.end, one.verdict, one.faults) == (other.end, other.verdict, other.faults)
            assert one.score == pytest.approx(other.score, abs=1e-4)
