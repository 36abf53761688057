from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from ml_core import model
from ml_core.errors import Refusal
from ml_core.examples import Example
from ml_core.results import Verdict
from ml_core.sensors import grid, sample
from ml_core.sensors.simulator import FAULTS, simulate
from ml_core.tables.table import US, Table
from tests.sensors import LATER_S, START_S, changed, fit, flagged, judge, motor, speeds, table


@pytest.fixture(scope="module")
def fitted():
    return fit(simulate("pump", START_S, 7200, stops=True, gaps=0.1), context=["Speed"])


@dataclass
class InPieces:
    table: Table
    rows: int

    def tables(self, span=None):
        within = self.table.within(span)
        return (within.take(slice(n, n + self.rows)) for n in range(0, len(within), self.rows))


def assert_same(some, others):
    assert [replace(p, score=0) for p in some] == [replace(p, score=0) for p in others]
    assert [p.severity for p in some] == pytest.approx([p.severity for p in others], abs=1e-9)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.sampled_from([None, *FAULTS]), st.sampled_from([0, 0.1, 0.7]))
def test_scoring_beat_by_beat_equals_scoring_the_whole(fitted, seed, fault, gaps):
    rng, pace = np.random.default_rng(seed), fitted.pace("m")
    start_s = LATER_S + int(rng.integers(3600))
    options = {"fault": fault, "fault_start_s": start_s + 1500, "gaps": gaps, "seed": seed}
    readings = simulate("pump", start_s, 4000, stops=True, **options)
    readings = replace(readings, times_us=readings.times_us + rng.integers(0, 1.5 * US, 4000))
    readings = next(readings.take(rng.random(4000) < 0.9).tables())
    whole = judge(fitted, readings)
    beats = sorted({pace.beat(time_us / US) for time_us in readings.times_us.tolist()})
    assert [pace.beat(each.end) for each in whole] == beats
    for index in rng.choice(len(beats), 25):
        first_s = beats[index] * pace.beat_s
        span = first_s, first_s + pace.beat_s - 1 / US
        remembered = readings.within((first_s - pace.memory_s, span[1]))
        assert_same(list(fitted.predict("m", remembered, span)), [whole[index]])


def test_the_size_of_the_pieces_does_not_matter(fitted, monkeypatch):
    readings = simulate("pump", LATER_S, 5000, stops=True, fault="bearing heat")
    whole = judge(fitted, readings)
    monkeypatch.setattr(grid, "PIECE_ROWS", 100)
    assert_same(judge(fitted, InPieces(readings, 37)), whole)
    span = whole[300].end, whole[320].end + 2
    assert_same(list(fitted.predict("m", InPieces(readings, 37), span)), whole[300:321])


@pytest.mark.parametrize(("step_s", "beat_rows"), [(1, 5), (60, 2), (600, 1)])
def test_verdicts_run_from_the_first_rows_to_the_last(step_s, beat_rows):
    fitted = fit(simulate("fan", START_S, 300, step_s=step_s, speed=1))
    found = judge(fitted, simulate("fan", LATER_S, 103, step_s=step_s, speed=1))
    starts, ends = (np.array([(p.start, p.end) for p in found]).T - LATER_S) / step_s
    assert (starts[0], ends[0], ends[-1]) == (0, beat_rows - 1, 102)
    assert np.diff(ends).max() == beat_rows
    assert (ends - starts).max() == 29
    assert flagged(found) == 0


def test_a_window_of_one_judges_each_row_alone():
    rng = np.random.default_rng(0)
    fitted = fit(table(a=rng.normal(size=150), b=rng.normal(size=150)), window=1)
    rows = replace(table(a=[0, 9, 0, np.nan], b=[0, 0, 0, np.nan]), times_us=np.arange(4) * 1000)
    verdicts = [(each.start, each.end, each.verdict) for each in judge(fitted, rows)]
    expected = ["normal", "unknown", "normal", "no_data"]
    assert verdicts == [(row / 1000, row / 1000, each) for row, each in enumerate(expected)]


def test_rows_with_no_times_are_a_step_apart():
    fitted = fit(simulate("fan", START_S, 300, step_s=60, speed=1))
    timed = simulate("fan", LATER_S, 100, step_s=60, speed=1, fault="imbalance")
    untimed = judge(fitted, replace(timed, times_us=np.arange(100) * US, timed=False))
    assert [each.score for each in untimed] == [each.score for each in judge(fitted, timed)]
    assert untimed[-1].end == 99


def test_a_slow_channel_is_judged_by_its_few_readings_but_not_by_one():
    def sparse(readings):
        return changed(
            readings, "temperature", lambda v: np.where(np.arange(len(v)) % 40, np.nan, v)
        )

    fitted = fit(sparse(motor(speeds((1, 2000)))))
    later = sparse(motor(speeds((1, 800)), seed=1))
    glitch = judge(fitted, changed(later, "temperature", lambda v: v + 10, slice(400, 401)))
    assert (flagged(glitch), {each.problem for each in glitch}) == (0, {""})
    assert flagged(judge(fitted, changed(later, "temperature", lambda v: v + 10))) > 0.7


def test_constants_and_counters_are_left_out_with_a_note():
    def readings(first, setting):
        noise = np.random.default_rng(first).normal(size=300)
        return table(flow=noise, mode=np.full(300, setting), hours=first + np.arange(300))

    fitted = fit(readings(0, 1))
    assert [note.split()[1] for note in fitted.notes] == ["hours", "mode"]
    assert flagged(judge(fitted, readings(9000, 2))) == 0


def test_what_cannot_be_learned_is_left_out_with_a_note():
    enough = simulate("fan", START_S, grid.MIN_ROWS, speed=1)
    examples = [
        Example("a", enough, "fan", ("normal",), "a"),
        Example("b", enough, "fan", ("leak",), "b"),
        Example("c", enough, "new", ("normal",), "c", span=(START_S, START_S + 49)),
    ]
    fitted = model.fit(examples, kind="sensors", method="baseline")
    assert fitted.machines == ["fan"]
    assert "left out: 1" in fitted.notes[0]
    assert fitted.notes[1].startswith("new: 50 rows")
    with pytest.raises(Refusal, match=r"new: 50 rows.*at least 200"):
        model.fit(examples[1:], kind="sensors")


def test_the_order_of_files_and_a_stray_rate_do_not_matter():
    files = [simulate("fan", START_S + n * 900, 300, speed=1) for n in range(3)]
    files.append(simulate("fan", START_S - 9000, 20, step_s=60, speed=1))
    one, other = fit(*files), fit(*files[::-1])
    assert (one.dataset, one.pace("m").step_s) == (other.dataset, 1)
    np.testing.assert_equal(one.detector.save().arrays, other.detector.save().arrays)


def test_a_long_history_is_thinned_without_losing_a_rare_load(monkeypatch):
    monkeypatch.setattr(sample, "MAX_ROWS", 3000)
    monkeypatch.setattr(sample, "BLOCK_ROWS", 256)
    history = InPieces(motor(speeds((1, 30_000), (0.5, 300), (1, 30_000))), 1000)
    drawn = sample.draw([Example("", history, "m", ("normal",), "")], False, model.Job())
    assert sum(map(len, drawn.grids)) < 3300
    assert min(each.values[:, 0].min() for each in drawn.grids) < 800
    assert drawn.rows == 60_300


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.sampled_from([None, 1, 2, 90]), st.booleans())
@pytest.mark.filterwarnings("error")
def test_odd_readings_get_finite_scores(seed, window, marked):
    rng = np.random.default_rng(seed)

    def column(rows):
        shapes = [rng.normal(size=rows), rng.normal(size=rows).cumsum(), np.zeros(rows)]
        shapes += [rng.random(rows) < 0.02, np.arange(rows) // 70 % 2, rng.standard_cauchy(rows)]
        values = shapes[rng.integers(len(shapes))] * rng.choice([1e-9, 1, -1, 1e12, 1e300])
        return np.where(rng.random(rows) < rng.choice([0, 0, 0.5, 0.97, 1]), np.nan, values)

    def readings(rows):
        return table(plain=rng.normal(9, 1, rows), **{name: column(rows) for name in "abcd"})

    try:
        fitted = fit(readings(400), window=window, context=["a", "b"] * marked)
    except Refusal:  # some look like a machine that is hardly ever on
        reject()
    for each in judge(fitted, readings(120)):
        assert each.verdict == Verdict.NO_DATA or 0 <= each.score < np.inf


@pytest.mark.parametrize(("rows", "first_end"), [(100, 59), (23, 22)])
def test_a_chosen_window_is_filled_before_its_first_verdict(rows, first_end):
    noise = np.random.default_rng(0).normal(size=(2, 400))
    fitted = fit(table(a=noise[0], b=noise[1]), window=60)
    first = judge(fitted, table(a=noise[0, :rows], b=noise[1, :rows]))[0]
    assert first.end - first.start == first_end
