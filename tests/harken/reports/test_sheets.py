import csv
import io
import itertools
from datetime import UTC, datetime
from math import inf

import pytest
from asgiref.sync import async_to_sync
from hypothesis import given, settings
from hypothesis import strategies as st

from harken.pages.reports import sheets


def written(*row):
    return b"".join(sheets.encoded([row]))


def cells(file, delimiter=","):
    text = io.StringIO(file.decode("utf-8-sig"), newline="")
    return [cell for row in csv.reader(text, delimiter=delimiter) for cell in row]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.text('=+-@ \t\r\n\xa0",;a1펌', max_size=8), min_size=1, max_size=3))
def test_no_text_becomes_a_formula_whatever_the_file_is_split_at(texts):
    file = written(*texts)
    assert [cell.replace("'", "") for cell in cells(file)] == texts
    for delimiter in ",;\t":
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells(file, delimiter))


@pytest.mark.parametrize("text", ["=1+1", " =1+1", "\t@SUM(A1)", "-2", "\uff1d1+1"])
def test_a_formula_is_marked_as_text(text):
    assert cells(written(text))[0].startswith("'")


def test_plain_text_and_numbers_stay_as_they_are_and_excel_is_told_the_encoding():
    file = written("펌프 fan-1 = loud", -2, -0.25, inf, None)
    assert file == "\ufeff펌프 fan-1 = loud,-2,-0.25,,\r\n".encode()


def test_times_are_the_plants(settings):
    settings.TIME_ZONE = "Asia/Seoul"
    assert cells(written(datetime(2024, 1, 1, 20, tzinfo=UTC))) == ["2024-01-02 05:00:00"]


def test_the_first_rows_are_sent_before_the_rest_are_read():
    numbers = itertools.count()

    async def begin(sheet):
        pieces = aiter(sheet)
        return await anext(pieces) + await anext(pieces)

    rows = ([n] for n in itertools.islice(numbers, 9 * sheets.ROWS_AT_ONCE))
    assert len(cells(async_to_sync(begin)(sheets.Sheet("long", rows)))) == sheets.ROWS_AT_ONCE
    assert next(numbers) == sheets.ROWS_AT_ONCE
