# ruff: noqa: RUF001
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.errors import Refusal
from ml_core.tables.channels import Channel
from ml_core.tables.numbers import Numbers, number


def column(*cells):
    return "time;x\n" + "".join(f"2024-01-31 10:{n:02}:00;{c}\n" for n, c in enumerate(cells))


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "-2e3", "+.5", "7."], [1.5, -2000, 0.5, 7]),
        (["1,5", "-4,34E-04"], [1.5, -0.000434]),
        (["1,234", "2,345", "3,456", "0,5"], [1.234, 2.345, 3.456, 0.5]),
        (["1,234", "2,345", "1,234.5"], [1234, 2345, 1234.5]),
        (["1.234", "987,5"], [1234, 987.5]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["1 234,5", "1\u00a0234,5", "1\u202f234"], [1234.5, 1234.5, 1234]),
        (["1'234.5", "1’234"], [1234.5, 1234]),
        (["12,34,567.5"], [1234567.5]),
        (["(1.5)", "1.5-"], [-1.5, -1.5]),
        (["45.883", "45.805"], [45.883, 45.805]),
        (["−3.5", "４５.５", " 2 "], [-3.5, 45.5, 2]),
        (["Bad", "1", "I/O Timeout", "", "#N/A", "-"], [None, 1, None, None, None, None]),
        (["inf", "NaN", "1e999", "9.9e37", "2"], [None, None, None, None, 2]),
        (["Error 5", "<0.1", "0x10", "1-2", "3"], [None, None, None, None, 3]),
        (["ON", "off", "TRUE", "False", "Bad"], [1, 0, 1, 0, None]),
        (["20.5", "OFF", "21"], [20.5, None, 21]),
        (["OFF", "OFF", "OFF", "OFF", "20.5"], [None, None, None, None, 20.5]),
        (["45.5 °C", "46°C"], [45.5, 46]),
    ],
)
def test_cells_read_as_their_writer_meant(desk, cells, expected):
    assert desk.values(column(*cells)) == {"x": expected}


@pytest.mark.parametrize("cells", [["1,234", "2,345"], ["1.023", "987"]])
def test_a_mark_that_nothing_settles_is_refused(desk, cells):
    assert f'line 2: "{cells[0]}" could have a decimal mark' in desk.refusal(column(*cells))


def test_later_cells_never_change_what_earlier_ones_meant():
    numbers = Numbers()
    assert numbers.read(pa.array(["1.234"])).values == [1.234]
    with pytest.raises(Refusal, match="could have a decimal mark"):
        numbers.read(pa.array(["987,5"]))
    channel = Channel("x")
    assert channel.read(Numbers().read(pa.array(["OFF"]))) == [0]
    with pytest.raises(Refusal, match="starts as ON or OFF"):
        channel.read(Numbers().read(pa.array(["20.5"])))


def test_other_columns_settle_the_mark(desk):
    assert desk.values("a;b\n1,234;0,5\n")["a"] == [1.234]
    assert desk.values('a,b\n"1,234",0.5\n')["a"] == [1234]


def test_the_separator_and_the_dates_speak_last(desk):
    assert desk.values("a,b\n1.023,1\n987,1\n")["a"] == [1.023, 987]
    assert desk.values("Zeit;a\n31.01.2024 10:00;1,480\n")["a"] == [1.48]
    assert "could have a decimal mark" in desk.refusal("Zeit;a\n31.01.2024 10:00;1.480\n")


def test_a_k_for_thousands_is_not_taken_for_kelvin(desk):
    assert 'line 3: "1.20 K" may be short for' in desk.refusal(column("950", "1.20 K"))
    assert desk.values(column("293.5 K", "0", "294 K")) == {"x": [293.5, 0, 294]}


def test_a_columns_own_mark_comes_before_that_of_the_file(desk):
    assert desk.values("a;b;c\n1,234;0.5;0.5\n0,5;0.5;0.5\n")["a"] == [1.234, 0.5]


def test_a_unit_in_the_cells_is_kept_and_may_not_change(desk):
    assert desk.table(column("5 kW", "6 kW")).units == {"x": "kW"}
    assert 'both in "kW" and in "MW"' in desk.refusal(column("900 kW", "1.1 MW"))
    assert 'both in "mW" and in "MW"' in desk.refusal(column("900 mW", "1.1 MW"))


@settings(max_examples=200)
@given(st.lists(st.text("0123456789.,-+e 'xB", max_size=7), min_size=1), st.sampled_from(".,"))
def test_reading_in_bulk_agrees_with_reading_one_by_one(cells, mark):
    expected = np.array([number(cell, mark) for cell in cells])
    expected[np.abs(expected) >= 1e30] = np.nan
    np.testing.assert_array_equal(Numbers(mark=mark).read(pa.array(cells)).values, expected)
