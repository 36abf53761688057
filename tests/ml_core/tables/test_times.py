from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st


def column(*cells, name="time"):
    return f"{name};x\n" + "".join(f"{cell};{n}.5\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    "written",
    [
        *("2024-01-31 13:45:00", "2024-01-31T13:45", "2024/1/31 13:45", "2024.01.31 13:45:00"),
        *("2024-01-31T13:45:00Z", "2024-01-31T15:45:00+02:00", "2024-01-31 08:15:00 -0530"),
        *("2024-01-31 14:45:00 CET", "2024-01-31 13:45:00 UTC", "2024-01-31 14:45:00+01"),
        *("31.01.2024 13:45", "31/01/24 13:45:00", "1/31/2024 1:45:00 PM", "31-01-2024 13:45"),
        *("31-Jan-24 13:45:00", "31 January 2024, 13:45", "Jan 31, 2024 1:45 pm"),
        *("Wed, 31 Jan 2024 13:45:00 GMT", "Wed Jan 31 13:45:00 2024", "31JAN2024:13:45:00"),
        *("20240131T134500Z", "20240131134500", "202401311345", "2024-01-31_13-45-00"),
        *("2024-01-31 오후 1:45:00", "2024年1月31日 13:45", "31. Jan. 2024 13:45 Uhr"),
        "1:45:00.000 PM 1/31/2024",
        *("1706708700", "1706708700000", "1706708700000000", "1706708700000000000"),
        *("1706708700.0", "1.7067087e9", "45322.572917", "45322,5729166667", "45322.57292"),
    ],
)
def test_every_usual_spelling_is_the_same_time(desk, written):
    assert desk.times(column(written)) == ["2024-01-31 13:45:00"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2024-01-31 12:05 AM", "2024-01-31 00:05:00"),
        ("2024-01-31 12:05 p.m.", "2024-01-31 12:05:00"),
        ("2024-01-31 24:00", "2024-02-01 00:00:00"),
        ("2024-01-31 10:00:00,25", "2024-01-31 10:00:00.250000"),
        ("2024-01-31 10:00:00.123456789", "2024-01-31 10:00:00.123456"),
        ("1706708700.25", "2024-01-31 13:45:00.250000"),
        ("5 März 2024 10:00", "2024-03-05 10:00:00"),
        ("01.02.2024 10:00", "2024-02-01 10:00:00"),
        ("02/02/2024 10:00", "2024-02-02 10:00:00"),
        ("10/13/90", "1990-10-13 00:00:00"),
    ],
)
def test_corners_of_the_clock_and_the_calendar(desk, written, expected):
    assert desk.times(column(written)) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Time,x\n31/01/2024,13:45:00,1\n",
        "Time,x,Date\n1:45 PM,1,2024-01-31\n",
        "Date,Time,x\n2024-01-31 00:00:00,13:45,1\n",
        "Date,Time,x\n45322,13:45,1\n",
        "Date,Time,x\n20240131,13:45,1\n",
        "Date,Time,x\n20240131,134500,1\n",
        "Date,Time,x\n45322,0.572916667,1\n",
        "Date,Time,x\n2024-01-31,1345,1\n",
        "Date,Time,x\n2024-01-31,1899-12-30 13:45:00,1\n",
        "Date,Hour,Minute,x\n2024-01-31,13,45,1\n",
        "Year,Month,Day,Hour,Minute,x\n2024,1,31,13,45,1\n",
        "Time (UTC+01:00),x\n2024-01-31 14:45,1\n",
        '#,"Date Time, GMT-05:00",x\n1,01/31/24 08:45:00 AM,1\n',
        "Calibrated,Date,Time,x\n2023-05-05 09:00,2024-01-31,13:45,1\n",
        "x,event_time\n1,1706708700000\n",
    ],
)
def test_a_time_may_be_spread_over_columns_and_their_names(desk, text):
    assert desk.times(text) == ["2024-01-31 13:45:00"]
    assert desk.values(text) == {"x": [1]}


@pytest.mark.usefixtures("any_block_size")
def test_a_date_order_is_settled_by_any_row_or_else_asked_for(desk):
    unclear = [f"01/02/2024 10:0{minute}" for minute in range(6)]
    assert desk.times(column(*unclear, "13/02/2024 10:00"))[0] == "2024-02-01 10:00:00"
    assert desk.times(column(*unclear, "01/13/2024 10:00"))[0] == "2024-01-02 10:00:00"
    assert desk.times(column(*unclear), date_order="mdy")[0] == "2024-01-02 10:00:00"
    assert desk.refusal(column(*unclear)) == (
        'pump.csv: line 2: "01/02/2024 10:00" could be day first or month first;'
        " choose a date order"
    )


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["13/01/2024", "01/14/2024"], 'line 3: "01/14/2024" does not fit the date order dmy'),
        (["2024-02-28", "2024-02-30", "2024-03-01"], 'line 3: "2024-02-30" is not a date'),
        (["2024-02-28 10:00", "2024-02-28 25:00"], 'line 3: "2024-02-28 25:00" is not a date'),
        (["2024-02-28", "", "2024-03-01"], "line 3: these readings have no time"),
        (["2024-02-28", "soon", "2024-03-01"], 'line 3: "soon" is not a date'),
        (["2024-02-28", "2924-02-29"], "between the years 1970 and 2099"),
        (["2024-02-28 10:00 CST"], "choose that time zone"),
        (["24/01/30 10:00", "24/01/30 11:00", "24/01/31 10:00"], "seems to start with its year"),
        (["3852698400", "3852698401"], 'line 2: "3852698400" seems to count from 1900 or 1904'),
        (["10:00:00", "10:00:01"], "is not a full date and time"),
        ([f"2024-01-31 {time}" for time in ("12:40", "12:50", "1:00", "1:10")], "no AM or PM"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cause(desk, cells, cause):
    assert cause in desk.refusal(column(*cells))


def test_a_blank_time_of_day_is_not_midnight(desk):
    text = "Date,Time,x\n2024-01-31,10:00,1\n2024-01-31,,2\n2024-01-31,10:02,3\n"
    assert "line 3" in desk.refusal(text)


def test_an_abbreviation_with_several_meanings_is_that_of_the_chosen_zone(desk):
    text = column("2024-02-28 10:00 CST")
    assert desk.times(text, timezone="America/Chicago") == ["2024-02-28 16:00:00"]
    assert desk.times(text, timezone="Asia/Shanghai") == ["2024-02-28 02:00:00"]


def test_seconds_since_the_start_are_no_dates_and_no_channel(desk):
    table = desk.table(column(45000, 45001, 45002, name="Time [s]"))
    assert (table.timed, table.channels) == (False, ("x",))


@pytest.mark.parametrize(
    ("name", "steps"), [("x", (0, 10, 20)), ("created_at", (0, 3, 50)), ("when", (0,))]
)
def test_epoch_times_are_known_by_their_rhythm_or_their_name(desk, name, steps):
    text = column(*(1_706_708_700 + step for step in steps), name=name).replace(";x\n", ";y\n")
    assert desk.times(text) == [f"2024-01-31 13:45:{step:02}" for step in steps]


def test_a_large_meter_is_no_time(desk):
    table = desk.table(column(*(1_706_708_700 + step for step in (0, 3, 50, 61)), name="Energy"))
    assert (table.timed, table.channels) == (False, ("Energy", "x"))


def test_milliseconds_may_have_a_column_of_their_own(desk):
    text = "Date,Time,Millitm,x\n01/31/2024,10:00:00,50,1\n01/31/2024,10:00:00,550,2\n"
    assert desk.times(text) == ["2024-01-31 10:00:00.050000", "2024-01-31 10:00:00.550000"]
    assert desk.values() == {"x": [1, 2]}


FORMATS = ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d/%m/%y %I:%M:%S %p", "%b %d %Y %H:%M:%S.%f"]


@given(
    st.datetimes(datetime(1971, 1, 1), datetime(2068, 1, 1)),  # noqa: DTZ001
    st.lists(st.integers(1, 10**6), min_size=1, max_size=8),
    st.sampled_from(FORMATS),
)
def test_what_strftime_writes_is_read_back(desk, start, waits, form):
    start = start.replace(microsecond=0)
    moments = [start + timedelta(seconds=sum(waits[:count])) for count in range(len(waits))]
    text = column(*(moment.strftime(form) for moment in moments))
    assert desk.times(text, date_order="dmy") == list(map(str, moments))
