import numpy as np
import pytest

from ml_core.sound.quality import clean

RATE = 16000
NOISE = np.random.default_rng(0).normal(0, 0.05, 3 * RATE).astype(np.float32)


@pytest.mark.parametrize(
    ("samples", "problem"),
    [
        (NOISE[: RATE - 1], "shorter than one second"),
        (0 * NOISE, "silent"),
        (0 * NOISE + 0.3, "silent"),
        (np.sign(NOISE) / 32768, "silent"),
        (np.nan * NOISE, "gaps"),
        (NOISE * (np.arange(len(NOISE)) < RATE // 2), "gaps"),
        (NOISE * (np.arange(len(NOISE)) < 1.3 * RATE), "gaps"),
        (np.clip(40 * NOISE, -1, 1), "overloaded"),
        (np.clip(40 * NOISE, -1, 1) / 4, "overloaded"),
    ],
)
def test_a_problem_is_named(samples, problem):
    assert problem in clean(samples, RATE)[2]


@pytest.mark.parametrize(
    "samples", [NOISE[:RATE], NOISE / 300, 30_000 * NOISE, np.clip(8 * NOISE, -1, 1)]
)
def test_a_short_faint_loud_or_slightly_clipped_clip_is_still_judged(samples):
    assert clean(samples, RATE)[2] == ""


def test_an_offset_is_removed():
    np.testing.assert_allclose(clean(NOISE + 0.4, RATE)[0], NOISE - NOISE.mean(), atol=1e-5)


@pytest.mark.parametrize("value", [0, np.nan, np.inf, 1e30])
def test_a_dropout_is_cut_out_and_the_clock_skips_it(value):
    samples = NOISE.copy()
    samples[RATE : 2 * RATE] = value
    kept, clock, problem = clean(samples, RATE)
    assert not problem
    assert len(kept) == pytest.approx(2 * RATE, rel=0.02)
    assert kept.std() == pytest.approx(0.05, rel=0.03)
    assert not ((clock > 1) & (clock < 2)).any()
