# ruff: noqa: DTZ001
from datetime import date, datetime, time

import openpyxl
import pytest

from ml_core.tables import workbooks

READINGS = [["time", "a"], [datetime(2024, 1, 31), 1.234], [datetime(2024, 1, 31, 0, 1), 987]]


def save(desk, far_cell=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if far_cell:
            sheet[far_cell] = 1
    book.save(desk.path)


def test_cells_keep_their_types_below_a_title(desk):
    rows = [
        [None, date(2024, 1, 2), time(10, 0), 1.234, True, "1,5"],
        [None, date(2024, 1, 2), time(10, 0, 1), "#N/A", False, "1,234"],
    ]
    save(desk, Log=[[], [None, "Pump 3"], [], [None, "Date", "Time", "a", "on", "typed"], *rows])
    assert desk.values() == {"a": [1.234, None], "on": [1, 0], "typed": [1.5, 1.234]}
    assert desk.times() == ["2024-01-02 10:00:00", "2024-01-02 10:00:01"]


def test_a_refusal_names_the_row_as_the_spreadsheet_numbers_it(desk):
    save(desk, Log=[[], [], *READINGS[:2], ["soon", 1], READINGS[2]])
    assert 'row 5: "soon"' in desk.refusal()


def test_a_sheet_of_notes_is_passed_over(desk):
    save(desk, About=[["Serial", 123], ["Exported", date(2024, 2, 1)]], Log=READINGS)
    assert desk.values() == {"a": [1.234, 987]}


def test_two_sheets_of_readings_are_refused(desk):
    save(desk, Jan=READINGS, Feb=READINGS)
    assert 'the sheets "Jan" and "Feb" both hold readings' in desk.refusal()


def test_a_sheet_too_large_to_unpack_is_refused(desk, monkeypatch):
    save(desk, far_cell="XFD1048576", Log=READINGS)
    assert "too large for a workbook" in desk.refusal()
    save(desk, Log=READINGS)
    monkeypatch.setattr(workbooks, "MAX_WORKBOOK_BYTES", 1000)
    assert "too large for a workbook" in desk.refusal()


@pytest.mark.parametrize("kept", [10, 2000, -10])
def test_a_damaged_workbook_is_refused(desk, kept):
    save(desk, Log=READINGS)
    assert "damaged" in desk.refusal(desk.path.read_bytes()[:kept])
