"""What labels add to the baseline. The parts are simulated."""

from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file

from ml_core import model
from ml_core.costs import Costs
from ml_core.photos import backbone, teaching, weights
from ml_core.photos.classifier import PublishedClassifier
from ml_core.results import Verdict


@pytest.fixture(autouse=True)
def _two_folds(photo_classifier, monkeypatch):
    """For every model but the shared one: what is tested here does not depend on their number."""
    monkeypatch.setattr(teaching, "FOLDS", 2)


def test_taught_faults_are_named_and_a_good_part_is_normal(station, photo_classifier):
    assert (photo_classifier.method, photo_classifier.faults) == (
        "cost-sensitive",
        ["pit", "scratch"],
    )
    assert station.judge(photo_classifier, station.part()).verdict == Verdict.NORMAL
    for defect in photo_classifier.faults:
        assert station.judge(photo_classifier, station.part(defect)).faults == (defect,)


def test_a_fault_that_was_never_taught_is_unknown(station, photo_classifier):
    assert station.judge(photo_classifier, station.part("stain")).verdict == Verdict.UNKNOWN


def test_labels_only_raise_a_score_and_a_dearer_miss_raises_it_more(
    station, photo_baseline, photo_classifier
):
    fitted = (photo_baseline, photo_classifier.priced(Costs(1)), photo_classifier)
    alone, cheap, dear = (station.judge(each, station.part("pit")).score for each in fitted)
    assert alone < cheap < dear


def test_one_example_teaches_its_own_machine_and_no_other(station, good_parts, photo_baseline):
    taught = [*good_parts, *station.examples([100], "stain")]
    fitted = station.fit(good_parts + [replace(each, machine="press") for each in taught])
    stained = station.part("stain")
    assert station.judge(fitted, stained, "press").faults == ("stain",)
    assert station.judge(fitted, station.part(), "press").verdict == Verdict.NORMAL
    assert station.judge(fitted, stained) == station.judge(photo_baseline, stained)


def test_two_faults_in_one_photo_are_both_named(station, good_parts, faulty_parts):
    def both(seed):
        plain = station.part(seed=seed).astype(int)
        stain = station.part("stain", seed) - plain
        return station.part("scratch", seed) + stain[::-1, ::-1]

    together = [station.example(both(seed), "scratch", "stain") for seed in (20, 21)]
    stains = station.examples(range(120, 123), "stain")
    fitted = station.fit(good_parts + faulty_parts[4:] + stains + together)
    assert station.judge(fitted, both(0)).faults == ("scratch", "stain")
    assert station.judge(fitted, station.part("stain")).faults == ("stain",)


def test_a_disturbance_is_recognised_and_flags_nothing_more(station, good_parts, photo_baseline):
    fitted = station.fit(good_parts + station.examples(range(120, 123), "stain", "disturbance"))
    assert fitted.faults == []
    for defect in (None, "stain", "scratch"):
        found, before = (station.judge(m, station.part(defect)) for m in (fitted, photo_baseline))
        assert (found.score, found.disturbance) == (before.score, defect == "stain")


def test_background_is_flagged_without_a_name(station, good_parts, faulty_parts, photo_baseline):
    fitted = station.fit(
        good_parts + [replace(e, labels=("background",)) for e in faulty_parts[:4]]
    )
    found, before = (station.judge(m, station.part("pit")) for m in (fitted, photo_baseline))
    assert (found.verdict, before.verdict) == (Verdict.UNKNOWN, Verdict.NORMAL)


def test_a_published_output_stage_can_be_chosen(station, good_parts, faulty_parts):
    fitted = station.fit(good_parts + faulty_parts[4:], variant="plain", costs=Costs(1))
    assert len(fitted.detector.juries["lathe"].heads) == 1
    assert station.judge(fitted, station.part("scratch")).faults == ("scratch",)


def test_the_published_set_up_runs_on_weights_from_a_folder(
    station, good_parts, tmp_path, monkeypatch
):
    """With a VGG of few filters and random weights, since the real one is a large download."""
    monkeypatch.setattr(backbone.Vgg, "STAGES", ((8,),) * 5)
    generator, layers = torch.Generator().manual_seed(0), {}
    for stage in range(5):
        shape = (8, 8 if stage else 3, 3, 3)
        layers[f"features.{3 * stage}.weight"] = 0.2 * torch.randn(shape, generator=generator)
        layers[f"features.{3 * stage}.bias"] = torch.zeros(8)
    (tmp_path / "vgg16").mkdir()
    save_file(layers, tmp_path / "vgg16" / weights.FILE)
    monkeypatch.setenv(weights.FOLDER_VARIABLE, str(tmp_path))
    red = [station.example(station.part(seed=n) * (1, 0.3, 0.3), "paint") for n in range(6)]
    station.fit(good_parts + red[1:], method="vgg16").save(tmp_path / "model")
    fitted = model.load(tmp_path / "model")
    assert isinstance(fitted.detector, PublishedClassifier)
    (prediction,) = fitted.predict("lathe", red[0].source)
    found = fitted.explain("lathe", red[0].source)
    assert prediction.faults == ("paint",)
    assert found.values.shape == (7, 7)
    assert found.base + found.values.sum() == pytest.approx(prediction.score, abs=1e-4)
