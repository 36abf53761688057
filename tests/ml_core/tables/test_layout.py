import pytest


def table(header, *rows):
    """In each row, @ and a digit stand for a time."""
    return "\n".join([header, *rows, ""]).replace("@", "2024-01-31 10:0")


@pytest.mark.parametrize(
    "text",
    [
        table("time,tag,value", "@0,a,1", "@0,b,2", "@1,a,3", "@1,b,Bad"),
        table("TagName,DateTime,Value", "a,@0,1", "A,@1,3", "b,@0,2", "$RT_OFF$,@5,0"),
        table("Zeit,Größe,Zahl", "@0,a,1", "@0,b,2", "@1,a,3"),
        table("time,Description,Value", "@0,a,1", "@0,b,2", "@1,a,3"),
        table("time,site,tag,value,id", "@0,N,a,1,7", "@0,N,b,2,8", "@1,N,a,3,9"),
        table("a Time,a,b Time,b", "@0,1,@0,2", "@1,3,,"),
        table(",index,time,a,b,note", "0,1,@0,1,2,fine", "1,2,@1,3,,look"),
        table("Data Source,Time,Value", "a,@0,1", "a,@1,3", "b,@0,2"),
        table("a,,b,", "Number of Values:,2,Number of Values:,1", "@0,1,@0,2", "@1,3,,"),
        table("id,a,a_TIMESTAMP,b,b_TIMESTAMP", "1,1,@0,2,@0", "2,3,@1,,@0"),
        table("tagid,intvalue,floatvalue,t_stamp", "a,1,,@0", "b,,2.0,@0", "a,3,,@1"),
        table(
            "time,tag,value,Quality,OPCQuality",
            "@0,a,1,0,192",
            "@0,b,2,133,192",
            "@1,a,3,0,192",
            "@1,b,0,1,24",
        ),
        table("time,a,Sts_00,b,Sts_01", "@0,1,,2,", "@1,3,,0,E"),
        table(",time,a,b", "40,@0,1,2", "7,@1,3,"),
        table("time,a,b", "@1,3", "@0,9,2", "@0,1,"),
    ],
)
@pytest.mark.usefixtures("any_block_size")
def test_each_layout_gives_the_same_readings(desk, text):
    assert desk.values(text) == {"a": [1, 3], "b": [2, None]}


def test_tags_may_be_numbers_or_switches_and_have_units(desk):
    text = table("time,TagId,value,unit", "@0,7,1.5,°C", "@0,8,ON,", "@1,7,OFF,°C", "@1,8,OFF,-")
    assert desk.values(text) == {"7": [1.5, None], "8": [1, 0]}
    assert desk.table().units == {"7": "°C"}


@pytest.mark.usefixtures("any_block_size")
def test_a_tag_whose_values_are_text_is_left_out(desk):
    text = table("time,tag,value", "@0,a,1", "@0,recipe,Mild", "@0,dead,Bad", "@1,a,2")
    assert desk.values(text) == {"a": [1, 2], "dead": [None, None]}


@pytest.mark.parametrize("name", ["path", "Series", "Origin"])
def test_tags_that_share_no_times_are_not_blended(desk, name):
    text = table(f"time,{name},value", "@0,a,1", "@1,b,2", "@2,a,3", "@3,b,4")
    assert desk.values(text) == {"a": [1, None, 3, None], "b": [None, 2, None, 4]}


@pytest.mark.parametrize("header", ["time,TagIndex,Val", "time,ValueID,RealValue"])
def test_tags_may_be_numbered(desk, header):
    assert desk.values(table(header, "@0,0,1", "@1,7,2")) == {"0": [1, None], "7": [None, 2]}


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("state", "run run idle idle"),
        ("Running", "ON ON OFF OFF"),
        ("uuid", "f1 c2 d3 a4"),
        ("Signal", "71 71 72 72"),
        ("Sensor", "1.5 1.5 2.5 2.5"),
    ],
)
def test_states_and_readings_do_not_make_tags(desk, name, cells):
    rows = (f"@{n},{cell},{n}" for n, cell in enumerate(cells.split()))
    assert desk.values(table(f"time,{name},value", *rows))["value"] == [0, 1, 2, 3]


def test_a_time_that_follows_its_channel_belongs_to_it(desk):
    text = table("a_VALUE,a_TIMESTAMP,b_VALUE,b_TIMESTAMP", "1,@0,2,@1")
    assert desk.values(text) == {"a_VALUE": [1, None], "b_VALUE": [None, 2]}


@pytest.mark.usefixtures("any_block_size")
def test_a_channel_may_start_late_or_be_dead(desk):
    rows = [f"@{n},1,,Calibrating,Bad" for n in range(5)]
    read = desk.values(table("time,a,late,worded,dead", *rows, "@5,1,2,3,Bad"))
    assert (read["late"][-2:], read["worded"][-2:]) == ([None, 2], [None, 3])
    assert read["dead"] == [None] * 6


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("Quality", "Good", "Bad"),
        ("Quality", "GoodLocalOverride", "Uncertain"),
        ("Status", "OK", "Comm Fail"),
        ("Quality", "192", "0"),
        ("Quality", "0xC0", "0x18"),
        ("Validity", "1", "0"),
        ("Valid", "true", "false"),
        ("StatusCode", "0", "2147483648"),
        ("Quality", "0", "1"),
    ],
)
@pytest.mark.usefixtures("any_block_size")
def test_a_flagged_reading_is_missing(desk, name, good, bad):
    flags = [bad, good, good, good]
    expected = {"a": [None, 1, 2, 3]}
    by_tag = (f"@{n},a,{n},{flag}" for n, flag in enumerate(flags))
    assert desk.values(table(f"time,tag,value,{name}", *by_tag)) == expected
    wide = (f"@{n},{n},{flag},5" for n, flag in enumerate(flags))
    assert desk.values(table(f"time,a,a {name},b", *wide)) == expected | {"b": [5] * 4}


def test_a_flag_with_no_channel_in_its_name_judges_its_row_or_its_neighbour(desk):
    assert desk.values(table("time,a,b,Quality", "@0,1,2,Bad", "@1,3,4,Good"))["a"] == [None, 3]
    read = desk.values(table("time,a,Status,b,Status", "@0,1,Bad,2,Good", "@1,3,Good,4,Good"))
    assert read == {"a": [None, 3], "b": [2, 4]}


def test_a_machines_own_status_hides_no_reading(desk):
    assert desk.values(table("time,a,Status", "@0,1,OK", "@1,9,ALARM")) == {"a": [1, 9]}
    read = desk.values(table("time,Pump,Pump status,Quality", "@0,1,1,97", "@1,9,0,95"))
    assert read == {"Pump": [1, 9], "Pump status": [1, 0], "Quality": [97, 95]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("time,tag,value,quality", "@0,a,1,0", "@1,a,1,1"), "which codes in the column"),
        (table("time,tag,value,quality", "@0,a,1,Hyvä"), "which codes in the column"),
        (table("time,tag,value,unit", "@0,a,1,bar", "@1,a,1,psi"), 'in "bar" and in "psi"'),
        (table("time,tag,value", "@0,a,1", "@0,b,1", "@1,,1"), "line 4: this reading has no tag"),
    ],
)
def test_unclear_tags_are_refused(desk, text, cause):
    assert cause in desk.refusal(text)


@pytest.mark.parametrize(
    "text",
    [
        table("time,Machine,a", "@0,P1,1", "@1,P2,2"),
        table("time,Title,a,b", *(f"@{n},P{m},{m}.5,1" for m in (1, 1, 2, 2) for n in range(6))),
        table("time,sensor,a,b", "@0,P1,1,1", "@1,P2,2,2"),
        table("time,host,a", *(f"@{n}:0{m},P{m},1.5" for m in (1, 2) for n in range(6))),
        table("time,Title,a,b", *(f"@{n},{m},1.5,2.5" for m in ("P1", "P2") for n in range(6))),
        table("time,Title,a,b", *(f"@{n},{m},1.5,2.5" for n in range(6) for m in ("P1", "P2"))),
        table("time,Pump,a", *(f"@{n},{m},{n}.{m}" for m in (1, 2) for n in range(6))),
        table("time,Line,tag,value", *(f"@{n},{m},a,1" for m in ("P1", "P2") for n in range(6))),
    ],
)
def test_several_machines_are_never_blended(desk, text):
    assert "it holds several machines" in desk.refusal(text)


@pytest.mark.usefixtures("any_block_size")
def test_machines_that_follow_one_another_are_noticed_across_blocks(desk):
    rows = (f"@{n},{machine},1.5,2.5" for machine in ("P1", "P2") for n in range(2))
    assert "it holds several machines" in desk.refusal(table("time,Title,a,b", *rows))


def test_times_too_coarse_for_their_rows_are_refused(desk):
    rows = [f"@{n // 6},{n}.5" for n in range(18)]
    assert "line 3: like most rows, this one repeats a time" in desk.refusal(table("time,a", *rows))
    assert desk.values(table("time,a", *rows[::6] * 6)) == {"a": [0.5, 6.5, 12.5]}


@pytest.mark.parametrize("name", ["T", "n", "Q", "Turbine", "Air quality", "Run time"])
def test_a_channel_is_not_lost_for_its_name(desk, name):
    text = table(f"time,Air,{name}", "@0,1,192", "@1,2,193", "@2,3,194")
    assert desk.values(text) == {"Air": [1, 2, 3], name: [192, 193, 194]}


@pytest.mark.parametrize(
    ("name", "readings"),
    [
        ("Quality", [97, 97, 97, 60]),
        ("Air quality", [1, 1, 1, 3]),
        ("Air Q", [0, 0, 0, 1]),
        ("Valid", [97, 98, 96, 99]),
        ("Data", [1.5, 2, 2.75, 8]),
        ("Sample", [97, 98, 96, 97]),
        ("time to trip", [1, 2, 3, 4]),
    ],
)
def test_measurements_are_neither_flags_nor_bookkeeping(desk, name, readings):
    text = table(f"time,Air,{name}", *(f"@{n},5,{value}" for n, value in enumerate(readings)))
    assert desk.values(text) == {"Air": [5] * 4, name: readings}


@pytest.mark.parametrize("name", ["Quality", "Air quality", "Status"])
def test_a_quality_that_is_first_measured_late_blanks_nothing(desk, name):
    cells = [""] * 1100 + [90] * 9 + [80.5]
    rows = (f"{1_706_708_700 + n},5,{cell}" for n, cell in enumerate(cells))
    read = desk.values(table(f"time,Air,{name}", *rows))
    assert read == {"Air": [5] * 1110, name: [cell or None for cell in cells]}


def test_a_products_grade_blanks_no_row(desk):
    assert desk.values(table("time,a,Quality", "@0,1,OK", "@1,9,NOK")) == {"a": [1, 9]}


def test_a_rising_temperature_named_t_is_no_elapsed_time(desk):
    assert desk.values("T,a\n21,1\n22,1\n23,1\n") == {"T": [21, 22, 23], "a": [1, 1, 1]}
    assert desk.values("t,a\n0,1\n0.5,1\n1,1\n") == {"a": [1, 1, 1]}


def test_several_machines_are_named_beside_a_fault_in_the_times(desk):
    clocks = ("12:40", "12:50", "1:00", "1:10", "1:20", "1:30")
    rows = (f"2024-01-31,{clock},{machine},1.5,2" for machine in ("P1", "P2") for clock in clocks)
    refusal = desk.refusal(table("Date,Time,Title,a,b", *rows))
    assert "no AM or PM" in refusal
    assert "it holds several machines" in refusal
