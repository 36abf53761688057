import numpy as np
import pytest
from PIL import Image

from ml_core.photos import sentence
from ml_core.photos.simulator import simulate
from ml_core.results import Prediction, Verdict


@pytest.mark.parametrize("defect", ["pit", "scratch", "stain"])
def test_the_heatmap_sums_to_the_score_and_peaks_on_the_defect(station, photo_classifier, defect):
    part = simulate(500, defect)
    path = station.file(part.pixels)
    (prediction,) = photo_classifier.predict("lathe", path)
    found = photo_classifier.explain("lathe", path)
    assert found.output == prediction.score
    assert found.base + found.values.sum() == pytest.approx(found.output, abs=1e-5)
    row, column = np.unravel_index(found.values.argmax(), found.values.shape)
    gaps = np.argwhere(part.mask) - (found.rows[row], found.columns[column])
    assert np.hypot(*gaps.T).min() < 30
    assert tuple(found.faults) == prediction.faults
    for each in found.faults.values():
        assert each.base + each.values.sum() == pytest.approx(each.output, abs=1e-4)


def test_a_large_photo_is_shown_small_beside_the_most_similar_good_one(
    station, photo_baseline, good_parts
):
    large = np.array(Image.fromarray(simulate(5).pixels).resize((1600, 1200)))
    found = photo_baseline.explain("lathe", station.file(large))
    assert found.healthy_id == good_parts[5].id == found.background[0]
    assert np.abs(found.healthy.values - simulate(5).pixels.astype(int)).mean() < 3
    assert (found.signal.values.shape, found.signal.values.dtype) == ((480, 640, 3), np.uint8)
    assert (found.columns[0], found.rows[-1]) == (50, 1162.5)
    assert (found.signal.columns[-1], found.healthy.columns[-1]) == (1598.75, 479.5)


@pytest.mark.parametrize(
    ("cell", "level", "words"),
    [
        ((1, 14), 20, "A small area at the top right is darker"),
        ((8, 0), 240, "A small area on the left is lighter"),
        ((15, 8), 120, "A small area at the bottom is unlike"),
    ],
)
def test_the_sentence_says_where_and_how_a_spot_differs(cell, level, words):
    values, pixels = np.zeros((16, 16)), np.full((160, 160, 3), 120, np.uint8)
    values[cell] = 1
    pixels[10 * cell[0] + 4, 10 * cell[1] :][:10] = level  # a line, one pixel thin
    assert sentence.describe(Prediction(0, 0, Verdict.UNKNOWN), values, pixels).startswith(words)


def test_the_sentence_names_no_spot_when_there_is_none():
    values, pixels = np.ones((16, 16)), np.zeros((20, 20, 3), np.uint8)
    assert sentence.describe(Prediction(0, 0, Verdict.UNKNOWN), values, pixels).startswith("Much")
    assert sentence.describe(Prediction(0, 0, Verdict.NORMAL), values, pixels).startswith("Nothing")
