import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.errors import Refusal
from ml_core.tables import MAX_CHANNELS, MAX_LINE
from ml_core.tables.table import US

START_S = 1_706_695_200
CELL = st.one_of(st.none(), st.floats(-1e6, 1e6).map(lambda value: round(value, 2)))


@pytest.mark.usefixtures("any_block_size")
@settings(max_examples=60)
@given(
    rows=st.lists(st.tuples(st.floats(-99, 99).map(round), CELL, CELL), min_size=1, max_size=9),
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", " ")]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    blank=st.sampled_from(["", "Bad", "I/O Timeout", "NaN"]),
    title=st.booleans(),
    by_tag=st.booleans(),
    shuffle=st.randoms(),
)
def test_any_dialect_is_read_back(
    desk, rows, separator, marks, quoting, line_end, encoding, blank, title, by_tag, shuffle
):
    def written(value):
        signs = str.maketrans({".": marks[0], ",": marks[1]})
        return blank if value is None else f"{value:,.2f}".translate(signs)

    names = ["Speed", "Temp [°C]", "Flow, total"]
    body = [[np.datetime64(START_S + n, "s"), *map(written, row)] for n, row in enumerate(rows)]
    if by_tag:
        body = [[row[0], *pair] for row in body for pair in zip(names, row[1:], strict=True)]
    shuffle.shuffle(body)
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=line_end)
    writer.writerows([["Pump 3; hall 2, north"], []] * title)
    writer.writerows([["time", *(["tag", "value"] if by_tag else names)], *body])

    table = desk.table(text.getvalue().encode(encoding))
    assert (table.times_us // US - START_S).tolist() == list(range(len(rows)))
    read = table.columns(["Speed", "Temp", "Flow, total"])
    np.testing.assert_array_equal(read, np.array(rows, float))
    assert table.units == {"Temp": "°C"}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ("Température", "Muë Tämî-Vuçdôté")),
        ("cp1252", ("Temp °C", "Flow m³/h")),
        ("cp1252", ("Pressão", "Señal")),
        ("cp1252", ("Öltemperatur", "Kühlwasser")),
        ("cp1252", ("Température", "Débit")),
        ("cp1252", ("Presión", "Vibración µm")),
        ("latin-1", ("T°", "Größe")),
        ("utf-8", ("Температура", "軸受温度")),
        ("utf-16", ("베어링 온도", "Temp °C")),
    ],
)
@pytest.mark.parametrize("rows", [2, 3000])
def test_names_survive_the_usual_encodings(desk, encoding, names, rows):
    text = ";".join(["time", *names]) + "\n" + "2024-01-31 10:00;1,5;2\n" * rows
    assert desk.table(text.encode(encoding)).channels == names


@settings(max_examples=100)
@given(
    st.text("aCT°µ²³éÖßñ€Жя温도\N{MINUS SIGN}", min_size=1, max_size=6),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_unicode_is_never_taken_for_another_encoding(desk, name, encoding):
    text = f"{name}x,time\n\N{MINUS SIGN}2.75,2024-01-31 10:00\n"
    assert desk.values(text.encode(encoding)) == {f"{name}x": [-2.75]}


@pytest.mark.usefixtures("any_block_size")
@pytest.mark.parametrize(
    "text",
    [
        "a   b\n 1.5  2\n3    4\n",
        "time a b\n2024-01-31T10:00 1.5 2\n2024-01-31T10:01 3 4\n",
        'a, b\n"1.5", "2"\n"3", "4"\n',
        'a,b,note\n1.5,2,"two\nlines, here"\n3,4,a 12" pipe\n',
        "a,b\n1.5,2\n3,4\n\x1a",
    ],
)
def test_spaces_and_quotes_do_not_shift_cells(desk, text):
    assert desk.values(text) == {"a": [1.5, 3], "b": [2, 4]}


@pytest.mark.usefixtures("any_block_size")
def test_the_last_number_of_a_file_that_was_cut_off_is_missing(desk):
    text = "time,a,b,c\n2024-01-31 10:00:00,100,200,300\n2024-01-31 10:00:01,100,2"
    assert desk.values(text) == {"a": [100, 100], "b": [200, None], "c": [300, None]}


def test_an_open_quote_swallows_no_rows(desk):
    assert "line 3: a quotation mark" in desk.refusal('a,note\n1,x\n2,"oops\n3,x\n4,x\n')


def test_limits_are_stated(desk):
    assert f"over {MAX_LINE} bytes" in desk.refusal("a,b\n1,2\n" + "1," * MAX_LINE)
    numbers = range(MAX_CHANNELS + 1)
    wide = ",".join(f"c{n}" for n in numbers) + "\n" + ",".join("1" for _n in numbers)
    by_tag = "time,tag,value\n" + "".join(f"2024-01-31,c{n},1\n" for n in numbers)
    for text in (wide, by_tag):
        assert f"more than {MAX_CHANNELS} channels" in desk.refusal(text)


PIECES = [*',;\n\n\n" \t\0é', "time", "tag", "value", "quality", "2024-01-31", "10:00", "1", "Bad"]


@settings(max_examples=150)
@given(st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_anything_is_either_read_or_refused(desk, content):
    with suppress(Refusal):
        table = desk.table(content)
        assert (np.diff(table.times_us) > 0).all()
        assert not np.isinf(table.values).any()
