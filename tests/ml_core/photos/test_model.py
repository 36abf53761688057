"""A model of photos, from files to verdicts. The parts are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from ml_core import model
from ml_core.errors import Refusal
from ml_core.photos import backbone, training_set
from ml_core.results import Verdict

CHANGES = {
    "none": lambda pixels: pixels,
    "dimmer": lambda pixels: 0.7 * pixels,
    "a warmer lamp": lambda pixels: pixels * (1.06, 1, 0.92),
    "moved": lambda pixels: np.roll(pixels, (8, 15), axis=(0, 1)),
    "half the size": lambda pixels: np.array(Image.fromarray(pixels).reduce(2)),
}
WRONGS = {
    "no part": lambda pixels: np.tile(pixels[:, :60], (1, 8, 1)),
    "the wrong colour": lambda pixels: np.where(pixels > 110, pixels * (0.6, 0.8, 1.1), pixels),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_good_part_is_normal_under_modest_changes(station, photo_baseline, change):
    for seed in range(2):
        found = station.judge(photo_baseline, CHANGES[change](station.part(seed=seed)))
        assert (found.verdict, found.start, found.end) == (Verdict.NORMAL, 0, 0)


@pytest.mark.parametrize("defect", ["scratch", "stain", "chipped edge"])
def test_eight_good_photos_are_enough_to_notice_a_defect(station, good_parts, defect):
    fitted = station.fit(good_parts[:8])
    assert fitted.method == "baseline"
    assert station.judge(fitted, station.part(defect)).verdict == Verdict.UNKNOWN


@pytest.mark.parametrize("wrong", WRONGS)
def test_a_photo_that_is_wrong_as_a_whole_is_flagged(station, photo_baseline, wrong):
    assert station.judge(photo_baseline, WRONGS[wrong](station.part())).verdict == Verdict.UNKNOWN


def test_a_black_frame_is_no_data_and_has_no_explanation(station, photo_baseline):
    found = station.judge(photo_baseline, np.zeros((60, 80, 3)))
    assert (found.verdict, found.score) == (Verdict.NO_DATA, None)
    with pytest.raises(Refusal, match=f"nothing to explain, because {found.problem}"):
        photo_baseline.explain("lathe", station.file(np.zeros((60, 80, 3))))


def test_a_black_frame_is_left_out_of_training(station, good_parts):
    black = station.example(np.zeros((60, 80, 3)))
    assert station.fit([*good_parts[:8], black]).notes == [
        "Photos left out because the photo is black: 1."
    ]
    with pytest.raises(Refusal, match="lathe has 7 different good photos, and needs 8"):
        station.fit([*good_parts[:7], black])


def test_copies_of_a_file_count_once(station, good_parts):
    with pytest.raises(Refusal, match="has 4 different good photos"):
        station.fit(good_parts[:4] * 3)


def test_photos_that_differ_only_as_files_still_give_a_limit(station, good_parts, tmp_path):
    examples = []
    for number in range(8):
        (path := tmp_path / str(number)).write_bytes(
            good_parts[0].source.read_bytes() + bytes(number)
        )
        examples.append(replace(good_parts[0], id=path.name, source=path, episode=path.name))
    fitted = station.fit(examples)
    assert next(fitted.predict("lathe", good_parts[0].source)).verdict == Verdict.NORMAL
    assert station.judge(fitted, station.part("stain")).verdict == Verdict.UNKNOWN


def test_a_long_strip_keeps_its_detail(station):
    def strip(seed):
        return 120 + np.random.default_rng(seed).normal(0, 12, (80, 640, 1)).repeat(3, axis=2)

    fitted = station.fit([station.example(strip(seed)) for seed in range(8)])
    marked = strip(9)
    marked[30:44, 500:514] = 20
    assert station.judge(fitted, strip(9)).verdict == Verdict.NORMAL
    assert station.judge(fitted, marked).verdict == Verdict.UNKNOWN
    assert fitted.detector.backbone.grid(marked) == (8, 32)


def test_an_approved_new_normal_is_normal_and_loosens_nothing(station, good_parts, photo_baseline):
    def labelled(seed, defect=None):
        pixels = station.part(defect, seed)
        pixels[100 + 3 * seed :][:30, 170 + 5 * seed :][:, :50] = (230, 200, 40)
        return pixels

    fitted = station.fit([*good_parts, station.example(labelled(0), exceptional=True)])
    assert station.judge(photo_baseline, labelled(2)).verdict == Verdict.UNKNOWN
    assert station.judge(fitted, labelled(2)).verdict == Verdict.NORMAL
    assert station.judge(fitted, labelled(0, "scratch")).verdict == Verdict.UNKNOWN
    before, after = (each.detector.machines["lathe"] for each in (photo_baseline, fitted))
    assert after.patch_limit == pytest.approx(before.patch_limit, abs=0.01)


def test_a_model_refuses_other_weights(station, photo_baseline):
    other = replace(photo_baseline, detector=replace(photo_baseline.detector, identity="another"))
    with pytest.raises(Refusal, match="made with other weights"):
        station.judge(other, station.part())


def test_retraining_runs_no_backbone_and_ignores_order(
    station, good_parts, photo_baseline, monkeypatch
):
    monkeypatch.delattr(backbone.Backbone, "features")
    again = station.fit(good_parts[::-1])
    assert again.dataset == photo_baseline.dataset
    np.testing.assert_equal(again.detector.save().arrays, photo_baseline.detector.save().arrays)


def test_of_too_many_photos_the_rare_labels_are_all_kept(
    station, good_parts, faulty_parts, monkeypatch
):
    monkeypatch.setattr(training_set, "MAX_HEALTHY", 9)
    monkeypatch.setattr(training_set, "MAX_LABELLED", 2)
    examples = [*good_parts[1:], replace(good_parts[0], exceptional=True), *faulty_parts[:5]]
    kept = [shot.example for shot in training_set.gather(examples, model.Job()).shots["lathe"]]
    assert sorted(each.labels[0] for each in kept) == ["normal"] * 9 + ["pit", "scratch"]
    assert any(each.exceptional for each in kept)


def test_an_unknown_machine_is_refused(station, photo_baseline):
    with pytest.raises(Refusal, match='does not know the machine "press"'):
        station.judge(photo_baseline, station.part(), machine="press")
