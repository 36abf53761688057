import numpy as np
import pytest
from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ml_core.errors import Refusal
from ml_core.tables.table import US, Table
from plant import blocks, compaction, readings, stored
from plant.stored import Stored
from tests.readings import ago, pump

START = 1_700_000_000
cells = st.tuples(st.integers(0, 200), st.sampled_from(["a", "A", "b", "time"]), st.integers(0, 9))


def everything(machine):
    found, times = {}, []
    for table in Stored(machine.id).tables():
        times += table.times_us.tolist()
        for time_us, row in zip(table.times_us.tolist(), table.values.tolist(), strict=True):
            named = zip(table.channels, row, strict=True)
            found |= {(time_us // US - START, n.lower()): v for n, v in named if v == v}
    assert times == sorted(set(times))
    return found


@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(steps=st.lists(st.one_of(st.none(), cells), max_size=25))
def test_the_last_value_sent_is_read_back_however_it_was_stored(machine, monkeypatch, steps):
    monkeypatch.setattr(stored, "PIECE_ROWS", 3)
    monkeypatch.setattr(blocks, "OUTLINE_ROWS", 2)
    monkeypatch.setattr(blocks, "ROW_GROUP", 2)
    sent = {}
    with transaction.atomic():
        for step in steps:
            if step is None:
                compaction.compact(machine.id)
                continue
            second, name, value = step
            table = Table(np.array([(START + second) * US]), (name,), np.array([[value]], float))
            readings.receive(machine, table)
            sent[second, name.lower()] = value
        assert everything(machine) == sent
        transaction.set_rollback(True)


def test_single_rows_are_kept_by_the_minute_and_then_in_a_file(machine, work, monkeypatch):
    table = pump(ago(600), 180)
    for row in range(len(table)):
        readings.receive(machine, table.take(slice(row, row + 1)))
    assert machine.blocks.count() == 3
    compaction.find_work()
    work()
    assert machine.blocks.count() == 3

    monkeypatch.setattr(compaction, "FILE_ROWS", 120)
    monkeypatch.setattr(compaction, "RECENT_ROWS", 60)
    compaction.find_work()
    work()
    assert [(b.rows, b.file[-8:]) for b in machine.blocks.all()] == [(120, ".parquet"), (60, "")]
    again = Stored(machine.id).table(table.span)
    np.testing.assert_array_equal(again.values, table.values)
    assert again.units == table.units


@pytest.mark.parametrize("most_rows", [100, 100_000])
def test_a_plot_keeps_every_spike(machine, monkeypatch, most_rows):
    monkeypatch.setattr(stored, "MOST_ROWS_PLOTTED", most_rows)
    table = pump(START, 20_000)
    table.values[[5000, 15_001], 3] = 99, -99
    readings.receive(machine, table)
    compaction.compact(machine.id)
    envelope = Stored(machine.id).envelope(table.span, ["pressure"], 50)
    assert len(envelope.times_s) <= 51
    assert (envelope.highs.max(), envelope.lows.min()) == (99, -99)
    assert abs(envelope.times_s[envelope.highs.argmax()] - START - 5000) <= 700


def test_readings_from_the_future_are_refused_whole(machine):
    with pytest.raises(Refusal, match="check the clock"):
        readings.receive(machine, pump(ago(60), 3600))
    assert not machine.blocks.exists()


def test_another_unit_is_refused_and_not_mixed_in(machine):
    table = pump(START, 2)
    readings.receive(machine, table)
    table.units["Pressure"] = "psi"
    with pytest.raises(Refusal, match="Pressure is in psi here, but in bar"):
        readings.receive(machine, table)


def test_an_import_still_overrides_earlier_rows_once_they_are_filed(machine, bring):
    corrected = pump(START, 5, speed=0.5)
    readings.receive(machine, pump(START, 5))
    bring(corrected)
    readings.receive(machine, pump(START + 600, 5))
    compaction.compact(machine.id)
    np.testing.assert_array_equal(Stored(machine.id).table(corrected.span).values, corrected.values)
