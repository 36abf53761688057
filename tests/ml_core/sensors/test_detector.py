"""The contract that every method for readings keeps."""

from dataclasses import replace

import numpy as np
import pytest

from ml_core import model
from ml_core.examples import NORMAL, Example
from ml_core.results import Verdict
from ml_core.sensors import teaching
from ml_core.sensors.simulator import simulate
from tests.detectors import methods
from tests.sensors import LATER_S, START_S, flagged, judge


@pytest.fixture(scope="module", params=methods("sensors"))
def fitted(request):
    healthy = simulate("pump", START_S, 600, speed=1)
    faulty = simulate("pump", START_S + 3000, 120, speed=1, fault="blockage")
    examples = [Example("a", healthy, "m", (NORMAL,), "a"), Example("b", faulty, "m", ("b",), "b")]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teaching, "MAX_STEPS", 30)
        patch.setattr(teaching, "PUBLISHED_EPOCHS", 6)
        found = model.fit(examples, kind="sensors", method=request.param, device="cpu")
    assert found.method == request.param
    return found


def pump(rows=200, **options):
    return simulate("pump", LATER_S, rows, **{"speed": 1} | options)


@pytest.mark.parametrize("gaps", [0, 0.5])
def test_healthy_readings_are_normal_and_a_fault_is_flagged(fitted, gaps):
    if gaps and fitted.method == "open-set-published":
        pytest.skip("As published, it is not trained for gaps, and takes them for unknown faults.")
    assert flagged(judge(fitted, pump(gaps=gaps))) < 0.1
    assert flagged(judge(fitted, pump(gaps=gaps, fault="imbalance"))) > 0.9


def test_a_saved_model_gives_the_same_predictions(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = model.load(tmp_path / "model", "cpu")
    assert judge(loaded, pump(fault="blockage")) == judge(fitted, pump(fault="blockage"))
    assert loaded.pace("m") == fitted.pace("m")


def test_a_verdict_uses_no_later_row(fitted):
    table = pump(fault="imbalance", fault_start_s=LATER_S + 100)
    early = [each.score for each in judge(fitted, table.take(slice(100)))]
    assert early == pytest.approx([each.score for each in judge(fitted, table)[:20]], abs=1e-4)


def test_channels_match_by_name_and_others_are_ignored(fitted):
    table = pump(fault="imbalance")
    shuffled = replace(
        table,
        channels=("new", *(name.upper() for name in table.channels[::-1])),
        values=np.column_stack([np.arange(len(table)), table.values[:, ::-1]]),
    )
    assert judge(fitted, shuffled) == judge(fitted, table)


def test_rows_with_no_values_are_no_data(fitted):
    empty = replace(pump(), values=np.full((200, 6), np.nan))
    assert {(each.verdict, each.score) for each in judge(fitted, empty)} == {
        (Verdict.NO_DATA, None)
    }


def test_a_stop_is_not_flagged(fitted):
    stopped = judge(fitted, pump(speed=0))
    assert {(each.verdict, each.state) for each in stopped} == {(Verdict.NORMAL, "off")}


def test_an_explanation_sums_to_the_worst_score_and_blames_the_faulty_channel(fitted):
    table = pump(60, fault="imbalance", fault_start_s=LATER_S + 20, gaps=0.1)
    found = fitted.explain("m", table)
    assert found.output == max(each.score for each in judge(fitted, table))
    assert found.base + found.values.sum() == pytest.approx(found.output, abs=1e-4)
    assert found.rows[found.values.sum(axis=1).argmax()] == "Vibration"
