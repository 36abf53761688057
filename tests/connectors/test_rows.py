import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.rows import Assembly
from connectors.samples import News, Sample, Signal

T0 = 1_800_000_000


def bare(arrived_s, value, name="a", away_s=None, tags=()):
    return Sample(1, T0 + arrived_s, None, {name: value}, name, tags, False, away_s and T0 + away_s)


def change(at_s, values, arrived_s=None, standing=False):
    return Sample(1, T0 + (arrived_s or at_s), T0 + at_s, values, "", ("plc",), standing)


def play(items, until_s, every_s=1.0):
    """The rows, with the assembly saved and loaded between turns, and how many were estimated."""
    saved, rows, estimated = {}, [], 0
    items = sorted(items, key=lambda item: item.arrived_s)
    for now_s in T0 + np.arange(0, until_s + every_s, every_s):
        assembly, due = Assembly.load(saved), [i for i in items if i.arrived_s <= now_s]
        rows += assembly.turn(due, float(now_s))
        items, estimated = items[len(due) :], estimated + len(assembly.clock.estimates)
        saved = json.loads(json.dumps(assembly.saved()))
    return [(round(time_s - T0, 3), values) for time_s, values in rows], estimated


def test_channels_that_come_apart_share_a_row_even_across_a_second():
    late = {"a": 0.98, "b": 0.99, "c": 1.02}
    rows, _ = play([bare(s + late[n], s, n) for s in range(5) for n in late], 12)
    assert rows == [(s + 0.98, dict.fromkeys(late, s)) for s in range(5)]


def test_a_burst_after_an_outage_is_spread_over_it():
    burst = [bare(70.2 + s / 1e4, s, away_s=10.5) for s in range(11, 71)]
    rows, estimated = play([*(bare(s, s) for s in range(11)), *burst, bare(71, 71)], 80)
    assert [values["a"] for _s, values in rows] == list(range(72))
    assert max(abs(time_s - values["a"]) for time_s, values in rows) < 0.3
    assert estimated >= 57


def test_what_a_full_queue_kept_is_not_passed_off_as_recent():
    burst = [bare(100 + s / 1e4, s, away_s=10.5) for s in range(11, 31)]
    rows, _ = play([*(bare(s, s) for s in range(11)), *burst], 110)
    assert [time_s for time_s, _values in rows] == pytest.approx(range(31))


def test_a_sender_that_empties_its_own_buffer_is_spread_too():
    burst = [bare(40 + s / 1e4, s) for s in range(11, 41)]
    rows, _ = play([*(bare(s, s) for s in range(11)), *burst], 50)
    assert [time_s for time_s, _values in rows] == pytest.approx(range(41), abs=0.01)


def test_a_flurry_of_changes_after_a_quiet_time_keeps_its_own_times():
    times_s = [0, 1, 2, 3, 60.1, 60.2, 60.3, 60.4]
    rows, estimated = play([bare(s, s, tags=["plc"]) for s in times_s], 63)
    assert not estimated
    assert {values["a"] for time_s, values in rows if 3 <= time_s < 60} == {3}


def test_a_value_holds_until_its_source_is_dead():
    items = [change(0.5, {"a": 1, "b": 5}, standing=True), change(3.4, {"a": 2})]
    items += [change(5.2, {"b": None}), Signal(News.ENDED, "plc", T0 + 8.1)]
    rows, _ = play(items, 30)
    assert [time_s for time_s, _values in rows] == [0, 1, 2, 3.4, 4, 5.2, 6, 7]
    assert [values["a"] for _s, values in rows] == [1, 1, 1, 2, 2, 2, 2, 2]
    assert [values.get("b") for _s, values in rows] == [5] * 5 + [None] * 3


def test_nothing_holds_through_a_lost_connection():
    away = [Signal(News.PAUSED, "plc", T0 + 3), Signal(News.RESUMED, "plc", T0 + 20)]
    rows, _ = play([change(0, {"a": 1}), *away], 24)
    assert [time_s for time_s, _values in rows] == [0, 1, 2, 20, 21, 22]


@pytest.mark.parametrize("behind_s", [40, -40])
def test_values_hold_by_the_clock_of_their_source(behind_s):
    items = [change(s - behind_s, {"a": s}, arrived_s=s) for s in (1, 11, 21)]
    rows, _ = play(items, 32)
    assert rows == [(s - behind_s, {"a": (s - 1) // 10 * 10 + 1}) for s in range(1, 31)]


def test_one_time_from_the_future_does_not_fill_the_future():
    items = [change(1, {"a": 1, "b": 1}), change(500, {"a": 2}, arrived_s=5), change(8, {"b": 3})]
    rows, _ = play(items, 15)
    assert [time_s for time_s, _values in rows if time_s > 15] == [500]
    assert {values["b"] for time_s, values in rows if 8 <= time_s < 15} == {3}


def test_a_clock_that_is_set_ahead_is_followed():
    items = [change(1, {"a": 1}), *(change(s + 60, {"a": s}, arrived_s=s) for s in (5, 10))]
    assert play(items, 20)[0][-1] == (78, {"a": 10})


def test_the_last_word_holds_even_if_it_bears_an_old_time():
    rows, _ = play([change(1, {"a": 1}), change(-500, {"a": 2}, arrived_s=5)], 12)
    assert {values["a"] for time_s, values in rows if time_s > 5} == {2}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 2000), st.booleans()), max_size=40),
    st.booleans(),
    st.sampled_from([1.0, 7.0]),
)
def test_no_reading_is_lost_doubled_or_reordered(messages, timed, every_s):
    items, now_s = [], 1.0
    for number, (name, wait_ms, queued) in enumerate(messages):
        now_s += wait_ms / 1000 + 0.001
        items.append(bare(now_s, number, name, away_s=0.5 if queued else None))
        if timed:
            items[-1].at_s, items[-1].stream = T0 + number * 0.3, ""
    rows, _ = play(items, now_s + 15, every_s)
    for name in "abc":
        got = sorted((time_s, values[name]) for time_s, values in rows if name in values)
        assert [n for _s, n in got] == [
            n for n, message in enumerate(messages) if message[0] == name
        ]
        assert not timed or all(time_s // 1 == round(n * 0.3, 3) // 1 for time_s, n in got)
