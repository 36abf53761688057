import numpy as np
import pytest

from ml_core.errors import Refusal
from ml_core.tables.records import from_records
from ml_core.tables.table import US

NOON = "2024-01-31T12:00:00Z"
NOON_S = 1_706_702_400


@pytest.mark.parametrize(
    "time", [NOON, "2024-01-31 13:00", NOON_S, float(NOON_S), NOON_S * 1000, str(NOON_S)]
)
def test_times_are_read_as_in_files(time):
    table = from_records([{"time": time, "a": 1}], "Europe/Berlin")
    assert table.times_us.tolist() == [NOON_S * US]


def test_cells_are_read_as_in_files():
    cells = [1, 1.234, "2.5", "2,5", None, "Bad", float("nan"), float("inf"), 10**400]
    table = from_records([{"time": NOON, "a": cell} for cell in cells])
    np.testing.assert_array_equal(table.values[:, 0], [1, 1.234, 2.5, 2.5, *[np.nan] * 5])


def test_channels_match_by_name_and_text_is_left_out():
    rows = [
        {"time": NOON, "Temp [°C]": 1, "run": True, "site": "North", "dead": None},
        {"run": "OFF", "Time": NOON_S + 1, "temp": 2},
    ]
    table = from_records(rows)
    assert (table.channels, table.units) == (("Temp", "run", "dead"), {"Temp": "°C"})
    np.testing.assert_array_equal(table.values, [[1, 1, np.nan], [2, 0, np.nan]])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"a": 1}, "row 2: it has no time"),
        ({"time": "soon", "a": 1}, 'row 2: "soon" is not a time'),
        ({"time": 45000, "a": 1}, 'row 2: "45000" is not a time'),
        ({"time": True, "a": 1}, 'row 2: "True" is not a time'),
        ({"time": "\ud800", "a": 1}, "row 2: .* is not a time"),
        ({"time": "01/02/2024", "a": 1}, "row 2: .* day first or month first"),
        ({"time": NOON, "a": [1]}, "row 2: .* is not a single value"),
        ({"time": NOON, "a": {"value": 1}}, "row 2: .* is not a single value"),
        ({"time": NOON, "a": 1, "A": 2}, "row 2: it gives .* twice"),
        ({"time": NOON, "a": "1,234"}, "row 2: .* could have a decimal mark"),
        ({"time": NOON, " ": 1}, "has no name"),
        ({"time": NOON, "a\0": 1}, "must be plain text"),
        ({"time": NOON} | {f"c{n}": 1 for n in range(2001)}, "more than 2000 channels"),
        ([1], "row 2: it must be an object"),
    ],
)
def test_a_bad_row_is_refused_by_its_number(row, cause):
    with pytest.raises(Refusal, match=cause):
        from_records([{"time": NOON, "a": 1}, row])


def test_no_rows_are_an_empty_table():
    assert len(from_records([])) == 0
