import math
from datetime import UTC, date, datetime, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.errors import Refusal
from ml_core.tables import logs
from ml_core.tables.logs import LogFile


def rows(desk, content=None, **options):
    desk.file(content)
    events = LogFile(desk.path, "log.csv", **options).events()

    def written(time_s):
        return "" if math.isnan(time_s) else f"{datetime.fromtimestamp(time_s, UTC):%m-%d %H:%M}"

    times = [map(written, events.starts_s), map(written, events.ends_s)]
    cells = zip(*times, events.machines, events.codes, events.descriptions, strict=True)
    return ["|".join(row).rstrip("|") for row in cells]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("start,end\n2024-01-31 10:00,2024-01-31 11:00\n", ["01-31 10:00|01-31 11:00"]),
        ("end,start\n2024-01-31 11:00,2024-01-31 10:00\n", ["01-31 10:00|01-31 11:00"]),
        ("t0,t1\n2024-01-31 10:00,2024-01-31 11:00\n", ["01-31 10:00|01-31 11:00"]),
        ("start,end\n1706695200,1706698800\n", ["01-31 10:00|01-31 11:00"]),
        ("Failed at\nJan 31 2024 10:00\n", ["01-31 10:00|01-31 10:00"]),
        ("Date,Work done\n2024-01-31,New seal\n", ["01-31 00:00|02-01 00:00||New seal"]),
        ("Date,Duration,Fault\n2024-01-31,00:20,Leak\n", ["01-31 00:00|02-01 00:00||Leak"]),
        ("Date,Remarks\n2024-01-31,checked\n", ["01-31 00:00|02-01 00:00|||checked"]),
        ("Date,From,To\n2024-01-31,23:00,01:00\n", ["01-31 23:00|02-01 01:00"]),
        (
            "Start date,End date,Start time,End time\n2024-01-30,2024-01-31,10:00,09:00\n",
            ["01-30 10:00|01-31 09:00"],
        ),
        ("start,end\n01/02/2024 10:00,13/02/2024 10:00\n", ["02-01 10:00|02-13 10:00"]),
        ("Time (UTC+01:00),Code\n2024-01-31 10:00,7.0\n", ["01-31 09:00|01-31 09:00||7"]),
        (
            "start,end\n2024-01-30 10:00,2024-01-30 11:00\n2024-01-31 10:00,active\n",
            ["01-30 10:00|01-30 11:00", "01-31 10:00"],
        ),
        (
            "Time,Acknowledged,Asset ID,Alarm,Message\n"
            "2024-01-30 10:00,2024-01-30 12:00,Pump 1,E7,Hot\n2024-01-31 10:00,,PUMP  1,e7,Hot\n",
            ["01-30 10:00|01-30 10:00|Pump 1|E7|Hot", "01-31 10:00|01-31 10:00|Pump 1|E7|Hot"],
        ),
    ],
)
def test_columns_are_known_by_their_names_and_cells(desk, text, expected):
    assert rows(desk, text) == expected


def test_titles_repeated_headers_and_a_footer_are_no_events(desk, any_block_size):
    head = "Anlage;Kommt;Geht;Fehlercode;Meldung\r\n"
    event = 'P1;01.02.2024 10:00;01.02.2024 11:00;007;"Öl;\r\nzu heiß"\r\n'
    text = f"Störungen\r\nStand:;03.02.2024\r\n\r\n{head}{event};;;;\r\n{head}{event}Summe;2\r\n"
    found = rows(desk, text.encode("cp1252"), timezone="Europe/Berlin")
    assert found == ["02-01 09:00|02-01 10:00|P1|007|Öl; zu heiß"] * 2


def test_an_event_in_the_hour_that_comes_twice_is_at_its_longest(desk):
    text = "start,end\n2024-10-27 02:50,2024-10-27 02:10\n"
    assert rows(desk, text, timezone="Europe/Berlin") == ["10-27 00:50|10-27 01:10"]


def test_a_workbook_is_read_with_its_dates_and_numbers(desk):
    book = openpyxl.Workbook()
    book.active.append(["Repairs"])
    book.active.append(["Machine", "Date", "Code"])
    book.active.append([21, date(2024, 1, 31), 1.5])
    book.save(desk.path)
    assert rows(desk) == ["01-31 00:00|02-01 00:00|21|1.5"]


def test_what_is_said_of_the_columns_stands(desk):
    text = "on,off,who,code,kind\n2024-01-31 10:00,2024-01-31 11:00,P1,7,leak\n"
    columns = {"end": "", "machine": "WHO", "code": "kind"}
    assert rows(desk, text, columns=columns) == ["01-31 10:00|01-31 10:00|P1|leak"]
    with pytest.raises(Refusal, match='no such column as "unit"; choose one of "who", "code"'):
        rows(desk, columns={"machine": "unit"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start,end\n", "a row of column names"),
        ("2024-01-31 10:00,2024-01-31 11:00\n", "a row of column names"),
        ("code,count\n7,2\n", "no column of dates"),
        ("start\n01/02/2024 10:00\n", "line 2: .* choose a date order"),
        ("start,end\n2024-01-31 10:00,2024-01-30 10:00\n", "line 2: the end .* before the start"),
        ("start,end\n2024-01-31 10:00,2024-02-31 10:00\n", "line 2: .* not a date and time"),
        ("start\n2024-01-31 10:00\n2024-02-31 10:00\n", "line 3: .* not a date and time"),
        ("start,code,text\n2024-01-31 10:00,7,hot\n,8,cold\n", "line 3: this event has no time"),
        (
            "start,code\n" + "".join(f"2024-01-31 10:00,E{n}\n" for n in range(4)),
            "than 3 different",
        ),
        ("start\n" + "2024-01-31 10:00\n" * 6, "more than 5 rows"),
        ("start\n" + "2024-01-31 10:00\n" * 60, "a log has at most"),
    ],
)
def test_a_log_that_would_be_misread_or_is_too_large_is_refused(desk, monkeypatch, text, cause):
    monkeypatch.setattr(logs, "MAX_EVENTS", 5)
    monkeypatch.setattr(logs, "MAX_BYTES", 1000)
    monkeypatch.setitem(logs.MAX_DIFFERENT, "code", 3)
    with pytest.raises(Refusal, match=rf"^log\.csv: .*{cause}"):
        rows(desk, text)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 400_000), st.integers(1, 9999), st.integers(1, 999)), min_size=1
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]
    ),
    st.permutations(range(4)),
)
def test_events_come_back_as_they_were_written(desk, events, separator, pattern, order):
    def written(minutes):
        return f"{datetime(2024, 1, 1, 6, 1, tzinfo=UTC) + timedelta(minutes=minutes):{pattern}}"

    table = [["time_on", "time_off", "machine", "code"]]
    table += [[written(at), written(at + lasts), "p 1", str(code)] for at, lasts, code in events]
    desk.file("".join(separator.join(row[place] for place in order) + "\n" for row in table))
    found = LogFile(desk.path, "log", date_order="mdy" if "/" in pattern else "").events()
    first_s = 1_704_088_860
    assert list(zip(found.starts_s, found.ends_s, found.codes, found.machines, strict=True)) == [
        (first_s + 60 * at, first_s + 60 * (at + lasts), str(code), "p 1")
        for at, lasts, code in events
    ]
