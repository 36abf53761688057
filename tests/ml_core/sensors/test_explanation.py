import numpy as np
import pytest

from ml_core.errors import Refusal
from ml_core.sensors.simulator import simulate
from tests.sensors import LATER_S, START_S, changed, fit, judge

BEARING = "Bearing temperature"


@pytest.fixture(scope="module")
def fitted():
    return fit(simulate("pump", START_S, 3600), context=["Speed"])


@pytest.fixture(scope="module")
def hot():
    readings = simulate("pump", LATER_S, 1000, gaps=0.05)
    return changed(readings, BEARING, lambda values: values + 9, slice(885, None))


@pytest.fixture(scope="module")
def found(fitted, hot):
    return fitted.explain("m", hot, (LATER_S + 899, LATER_S + 899))


def test_the_sentence_gives_the_change_in_the_channels_unit(found):
    amount = found.summary.removeprefix(f"{BEARING} is ")
    assert amount.endswith(" °C above its usual value at this load.")
    assert float(amount.split()[0]) == pytest.approx(9, abs=0.4)


def test_the_blame_lies_on_the_channel_from_when_it_changed_and_never_on_context(found):
    blame = dict(zip(found.rows, found.values, strict=True))
    assert blame[BEARING][found.columns >= LATER_S + 885].sum() > 0.8 * found.values.sum() > 0
    assert not blame["Speed"].any()


def test_a_span_is_explained_by_the_verdict_that_ends_in_it(fitted, hot, found):
    (verdict,) = (each for each in judge(fitted, hot) if each.end == LATER_S + 899)
    assert found.span == (verdict.start, verdict.end)
    assert found.base + found.values.sum() == pytest.approx(verdict.score)
    assert (found.timed, found.units[BEARING]) == (True, "°C")


def test_the_pictures_show_the_change_begin_and_keep_their_gaps(hot, found):
    np.testing.assert_array_equal(found.signal.values, hot.values[630:900].T)
    np.testing.assert_array_equal(found.signal.columns, LATER_S + np.arange(630, 900))
    row = hot.channels.index(BEARING)
    excess = (abs(found.signal.values - found.healthy.values) - found.tolerance.values)[row]
    assert np.mean(excess[:-15] > 0) < 0.02
    assert np.nanmin(excess[-15:]) > 5


@pytest.mark.parametrize(("speed", "words"), [(1, "within their usual"), (0, "nothing to judge")])
def test_what_is_not_flagged_is_not_blamed(fitted, speed, words):
    assert words in fitted.explain("m", simulate("pump", LATER_S, 50, speed=speed)).summary


def test_no_data_has_no_explanation(fitted):
    with pytest.raises(Refusal, match="Speed is outside the learned range"):
        fitted.explain("m", simulate("pump", LATER_S, 50, speed=1.5))
