"""The contract that every method for photos keeps."""

import shutil
from dataclasses import replace

import pytest

from ml_core import model, registry
from ml_core.photos import weights
from ml_core.photos.classifier import Classifier
from ml_core.results import FLAGGED, Verdict
from tests.detectors import methods

# Other backbones are large downloads; `test_classifier.py` tries VGG's with small, random weights.
METHODS = [m for m in methods("photo") if registry.detector("photo", m).BACKBONE == weights.DEFAULT]


@pytest.fixture(scope="module", params=METHODS)
def fitted(request, station, good_parts, faulty_parts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Classifier, "PRESET", replace(Classifier.PRESET, steps=(30, 30)))
        found = station.fit(good_parts + faulty_parts, method=request.param)
    assert found.method == request.param
    return found


def test_a_good_part_is_normal_and_a_defect_is_flagged(fitted, station):
    assert station.judge(fitted, station.part()).verdict == Verdict.NORMAL
    assert station.judge(fitted, station.part("stain")).verdict in FLAGGED


def test_a_saved_model_gives_the_same_predictions_wherever_it_is(fitted, station, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = model.load(shutil.move(tmp_path / "model", tmp_path / "moved"), "cpu")
    assert (loaded.machines, loaded.faults) == (["lathe"], fitted.faults)
    assert loaded.detector.device == "cpu"
    for part in (station.part(), station.part("pit")):
        assert station.judge(loaded, part) == station.judge(fitted, part)


def test_an_explanation_sums_to_the_score(fitted, station):
    path = station.file(station.part("stain"))
    (prediction,) = fitted.predict("lathe", path)
    found = fitted.explain("lathe", path)
    assert found.output == prediction.score
    assert found.base + found.values.sum() == pytest.approx(prediction.score, abs=1e-4)
