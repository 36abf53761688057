import pytest

from ml_core.tables.table import merge
from plant import coverage, readings
from tests.readings import ago, pump


def test_gaps_and_blank_rows_within_a_file_are_not_readings(machine, bring):
    start_s = ago(50_000)
    table = merge([pump(start_s, 1024), pump(start_s + 5000, 100)])
    table.values[256:768] = float("nan")
    bring(table)
    readings.receive(machine, pump(start_s + 9000, 10))
    offsets = [(-50, 99.5), (300, 700), (2000, 4000), (5050, 9004)]
    asked = [(start_s + first, start_s + last) for first, last in offsets]
    found = coverage.of(machine.id, (start_s - 50, start_s + 10_000), asked)
    assert found.held == [(start_s, start_s + 99), None, None, (start_s + 5050, start_s + 9004)]
    assert found.seconds(asked) == pytest.approx([99.5, 0, 0, 54])
