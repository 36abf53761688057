from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.signal import lfilter

from ml_core.sensors.quality import survey
from ml_core.sensors.simulator import simulate
from ml_core.tables.table import US, Table

DAY = 1440  # rows, a minute apart


@dataclass
class InPieces:
    table: Table
    size: int

    def tables(self, span=None):
        for first in range(0, len(self.table), self.size):
            yield self.table.take(slice(first, first + self.size))


def table_of(**channels):
    values = np.column_stack(list(channels.values()))
    return Table(np.arange(len(values)) * 60 * US, tuple(channels), values)


def month():
    """Simulated: three loads, a stop every weekend, and a temperature that lags."""
    rng, days = np.random.default_rng(0), np.arange(30 * DAY) // DAY
    load = rng.choice([0.5, 0.75, 1], 180).repeat(240) * (days % 7 < 5)
    return table_of(
        current=30 * load * rng.normal(1, 0.01, len(load)),
        temp=lfilter([1 / 30], [1, -29 / 30], 40 * load) + rng.normal(20, 0.3, len(load)),
        vibration=2 * load * rng.normal(1, 0.05, len(load)) + 0.02,
    )


@pytest.mark.parametrize("size", [37, 5000])
def test_each_channel_is_judged_by_its_own_rhythm(size):
    noise = np.random.default_rng(0).normal(5, 1, (5, 3000))
    fine, slow, gappy, stuck, late = noise
    slow[np.arange(3000) % 10 > 0] = np.nan
    gappy[1000:1600] = np.nan
    stuck[500:801] = 5.0
    late[:2900] = np.nan
    table = table_of(
        **{"fine": fine, "slow": slow, "gappy": gappy, "stuck": stuck, "late": late},
        constant=np.ones(3000),
        setpoint=np.arange(3000) // 1000 + 1.0,
        dead=np.full(3000, np.nan),
    )
    quality = survey(InPieces(replace(table, units={"fine": "bar"}), size))
    assert (quality.rows, quality.span, quality.step_s) == (3000, (0, 2999 * 60), 60)
    found = {channel.name: channel for channel in quality.channels}
    assert {name: channel.problems for name, channel in found.items() if channel.problems} == {
        "gappy": ["gaps"],
        "stuck": ["stuck"],
        "late": ["gaps", "too little history"],
        "constant": ["constant"],
        "dead": ["gaps", "too little history"],
    }
    assert (found["fine"].unit, found["fine"].low, found["fine"].high) == (
        "bar",
        fine.min(),
        fine.max(),
    )
    assert (found["slow"].count, found["slow"].missing) == (300, 0)
    assert (found["gappy"].missing, found["gappy"].longest_gap_s) == (pytest.approx(0.2), 601 * 60)
    assert found["stuck"].longest_stuck_s == 300 * 60


def test_loads_and_regular_stops_are_neither_suspect_nor_stuck():
    quality = survey(month())
    assert quality.suspects == []
    assert [channel.problems for channel in quality.channels] == [[], [], []]


@pytest.mark.parametrize(
    ("channel", "first_day", "last_day", "rise"),
    [("temp", 15, 16, 12), ("temp", 21, 30, 12), ("vibration", 8, 8.05, 10)],
)
def test_a_failure_is_marked_with_its_span_and_channel(channel, first_day, last_day, rise):
    table = month()
    table.values[first_day * DAY : int(last_day * DAY), table.channels.index(channel)] += rise
    table.values[np.random.default_rng(1).random(table.values.shape) < 0.1] = np.nan
    (suspect,) = survey(InPieces(table, 1001)).suspects
    assert np.array(suspect.span) / 86_400 == pytest.approx([first_day, last_day], abs=0.1)
    assert suspect.channels[0] == channel


@pytest.mark.parametrize("rows", [10_800, 20_000])
def test_three_stops_and_their_run_downs_are_ordinary(rows):
    assert survey(simulate("pump", 0, rows, stops=True, gaps=0.02)).suspects == []


@pytest.mark.parametrize(
    ("fault", "rows", "channel"),
    [
        ("looseness", 10_800, "Vibration"),
        ("looseness", 60_000, "Vibration"),
        ("dead sensor", 60_000, "Flow"),
    ],
)
def test_noise_and_silence_are_marked_among_stops(fault, rows, channel):
    start_s = 0.8 * rows
    table = simulate("pump", 0, rows, stops=True, gaps=0.02, fault=fault, fault_start_s=start_s)
    suspects = survey(table).suspects
    assert {suspect.channels[0] for suspect in suspects} == {channel}
    assert suspects[0].span[0] == pytest.approx(start_s, abs=60)


def test_only_the_worst_twenty_are_kept_in_time_order():
    values = np.random.default_rng(0).normal(size=(25, 8000))
    for place, channel in enumerate(values):
        channel[300 * place + 100 :][: 16 + 4 * place] += 100
    suspects = survey(table_of(**{f"c{n}": row for n, row in enumerate(values)})).suspects
    assert [suspect.channels for suspect in suspects] == [[f"c{n}"] for n in range(5, 25)]


def test_a_channel_may_join_later():
    @dataclass
    class Growing:
        def tables(self, span=None):
            yield table_of(a=np.arange(600.0)).take(slice(300))
            yield table_of(b=np.ones(600), A=np.arange(600.0)).take(slice(300, None))

    assert [(c.name, c.count) for c in survey(Growing()).channels] == [("a", 600), ("b", 300)]


def test_little_or_no_history_is_reported_as_such():
    assert survey(table_of(a=[1.0]), (60, 120)).span is None
    assert survey(table_of(a=[1.0])).channels[0].problems == ["too little history"]
