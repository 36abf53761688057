import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explain import bands
from ml_core.sound.features import BAND_EDGES_HZ, BAND_HZ
from ml_core.sound.reading import RATE_HZ

EDGES = st.lists(st.sampled_from(BAND_EDGES_HZ.tolist()), min_size=2, max_size=2, unique=True)
BANDS = EDGES.map(lambda edges: bands.Band(*sorted(edges)))
TIMES_S = np.arange(RATE_HZ) / RATE_HZ
BLAME = np.eye(len(BAND_HZ))[:, [12]]
INSIDE = slice(2000, -2000)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(BANDS)
def test_the_band_is_the_one_that_the_sentence_names_wherever_the_blame_fell(band):
    assert bands.of(f"More knocking than usual, most of all at {band}.", BLAME) == band


def test_a_sentence_that_names_no_band_gets_the_most_blamed():
    assert str(bands.of("A new, steady tone at 2.3 kHz.", BLAME)) == "2.1 to 2.6 kHz"


@settings(derandomize=True, max_examples=30, deadline=None)
@given(BANDS)
def test_a_tone_in_the_band_passes_unchanged(band):
    tone = np.sin(2 * np.pi * np.mean(band) * TIMES_S)
    assert bands.alone(tone, band)[INSIDE] == pytest.approx(tone[INSIDE], abs=1e-3)


@pytest.mark.parametrize("hz", [50, 1500, 3500])
def test_a_loud_hum_outside_the_band_leaves_no_click_at_either_end(hz):
    heard = bands.alone(np.cos(2 * np.pi * hz * TIMES_S), bands.Band(2100, 2600))
    assert np.abs(heard).max() < 1e-3


def test_a_knock_stays_where_it_was_and_does_not_ring():
    knock = np.zeros(RATE_HZ)
    knock[8000] = 1
    heard = np.abs(bands.alone(knock, bands.Band(2100, 2600)))
    assert heard.argmax() == 8000
    assert heard[8000 + RATE_HZ // 50 :].max() < heard.max() / 1000
