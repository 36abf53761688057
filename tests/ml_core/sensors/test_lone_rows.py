import numpy as np

from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.results import FLAGGED
from ml_core.tables.table import US, Table


def table(rows):
    return Table(np.arange(len(rows)) * US, tuple(f"c{n}" for n in range(rows.shape[1])), rows)


def flagger(healthy):
    fitted = model.fit([Example("", table(healthy), "", (NORMAL,), "")], kind="sensors", window=1)
    return lambda rows: np.mean(
        [each.verdict in FLAGGED for each in fitted.predict("", table(rows))]
    )


def test_a_row_with_every_channel_a_little_out_is_flagged():
    random = np.random.default_rng(0)
    flagged = flagger(random.normal(size=(1000, 12)))
    assert flagged(2.8 * random.choice([-1, 1], (100, 12))) == 1
    assert flagged(random.normal(size=(1000, 12))) < 0.01


def test_many_heavy_tailed_channels_seldom_flag_a_healthy_row():
    random = np.random.default_rng(0)
    flagged = flagger(random.standard_t(2, (200, 100)))
    assert flagged(random.standard_t(2, (1000, 100))) < 0.08  # half, by fixed limits


def test_rows_with_gaps_are_flagged_no_more_often():
    random = np.random.default_rng(0)
    flagged, rows = flagger(random.normal(size=(1000, 12))), random.normal(size=(1000, 12))
    assert flagged(np.where(random.random(rows.shape) < 0.7, np.nan, rows)) < 0.01


def test_one_wild_channel_is_still_flagged():
    random = np.random.default_rng(0)
    flagged, rows = flagger(random.normal(size=(1000, 40))), random.normal(size=(100, 40))
    rows[:, 3] = 8
    assert flagged(rows) == 1
