"""The contract that every method for sound keeps."""

from dataclasses import replace

import numpy as np
import pytest

from ml_core import model
from ml_core.errors import Refusal
from ml_core.results import FLAGGED, Verdict
from ml_core.sound import explanation
from ml_core.sound.classifier import Classifier, FullSizeClassifier
from ml_core.sound.features import Profile, analyse
from tests.detectors import methods


@pytest.fixture(scope="module", autouse=True)
def brief_training():
    """The contract does not depend on how well the network has learned."""
    with pytest.MonkeyPatch.context() as patch:
        for detector in (Classifier, FullSizeClassifier):
            brief = replace(detector.PRESET, epochs=0, min_steps=3, batch=2)
            patch.setattr(detector, "PRESET", brief)
        patch.setattr(explanation, "NETWORK_EVALUATIONS", 12)
        yield


@pytest.fixture(scope="module")
def examples(healthy_examples, fault_examples):
    return [each for each in healthy_examples + fault_examples if each.machine == "pump"]


@pytest.fixture(scope="module", params=methods("sound"))
def fitted(request, examples):
    return model.fit(examples, method=request.param, device="cpu")


def test_a_healthy_clip_is_normal_and_a_fault_is_flagged(fitted, studio):
    healthy = studio.judge(fitted, "pump", studio.sound("pump"))
    faulty = studio.judge(fitted, "pump", studio.sound("pump", "cavitation"))
    assert healthy.verdict == Verdict.NORMAL
    assert faulty.verdict in FLAGGED
    assert healthy.score < healthy.threshold == faulty.threshold < faulty.score


def test_a_saved_model_gives_the_same_predictions(fitted, studio, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = model.load(tmp_path / "model", "cpu")
    for fault in (None, "knocking"):
        sound = studio.sound("pump", fault)
        assert studio.judge(loaded, "pump", sound) == studio.judge(fitted, "pump", sound)
    assert (loaded.machines, loaded.faults) == (fitted.machines, fitted.faults)
    assert (loaded.costs, loaded.notes) == (fitted.costs, fitted.notes)


def test_the_order_and_names_of_files_do_not_matter(fitted, examples):
    renamed = [
        replace(example, id=f"{-number}", episode=f"x{example.episode[::-1]}")
        for number, example in enumerate(examples)
    ]
    again = model.fit(renamed[::-1], method=fitted.method, device="cpu")
    assert again.dataset == fitted.dataset
    np.testing.assert_equal(again.detector.save().arrays, fitted.detector.save().arrays)


def test_a_batch_scores_like_its_windows_one_by_one(fitted, studio):
    detector = fitted.detector
    sounds = (studio.sound("pump", fault) for fault in (None, "knocking", "cavitation"))
    singles = [analyse(sound).batch(detector.mel_rows("pump")) for sound in sounds]
    batch = replace(
        singles[0],
        profile=Profile.join(single.profile for single in singles),
        mels=np.concatenate([single.mels for single in singles]),
    )
    together = detector.score("pump", batch)
    for index, single in enumerate(singles):
        alone = detector.score("pump", single)
        assert together.deviation[index] == pytest.approx(alone.deviation[0], abs=1e-3)
        for name, log_odds in alone.classes.items():
            assert together.classes[name][index] == pytest.approx(log_odds[0], abs=1e-3)


def test_an_explanation_sums_to_the_score(fitted, studio):
    path = studio.file(studio.sound("pump", "knocking"))
    (prediction,) = fitted.predict("pump", path)
    found = fitted.explain("pump", path)
    assert found.output == prediction.score
    assert found.base + found.values.sum() == pytest.approx(prediction.score, rel=1e-3)


def test_silence_is_no_data(fitted, studio):
    prediction = studio.judge(fitted, "pump", np.zeros(32000))
    assert (prediction.verdict, prediction.score) == (Verdict.NO_DATA, None)
    assert prediction.problem


def test_an_unknown_method_is_refused_with_the_choices():
    with pytest.raises(Refusal, match=r"hmm is not a method for sound.*cnn-transformer"):
        model.fit([], method="hmm")
