from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from ml_core.tables.table import US

pytestmark = pytest.mark.usefixtures("any_block_size")
CHANGES = {  # the moments at which the clocks went back
    "Europe/Berlin": datetime(2023, 10, 29, 1, tzinfo=UTC).timestamp(),
    "America/New_York": datetime(2023, 11, 5, 6, tzinfo=UTC).timestamp(),
    "Australia/Lord_Howe": datetime(2023, 4, 1, 15, tzinfo=UTC).timestamp(),
}


def local(second, zone="Europe/Berlin"):
    return f"{datetime.fromtimestamp(second, ZoneInfo(zone)):%Y-%m-%d %H:%M:%S}"


def around(zone="Europe/Berlin", step_s=1200, before_s=7200, after_s=7200):
    return list(range(int(CHANGES[zone]) - before_s, int(CHANGES[zone]) + after_s, step_s))


def wide(seconds, zone="Europe/Berlin"):
    return "time,x\n" + "".join(f"{local(second, zone)},{second}\n" for second in seconds)


def assert_each_reading_is_its_own_time(table, seconds):
    assert (table.times_us // US).tolist() == seconds
    assert all(column == seconds for column in table.values.T.tolist())


@pytest.mark.parametrize("zone", CHANGES)
@pytest.mark.parametrize("step_s", [600, 1800])
@pytest.mark.parametrize("way", [1, -1])
def test_file_order_tells_the_two_passes_of_an_hour_apart(desk, zone, step_s, way):
    seconds = around(zone, step_s)
    table = desk.table(wide(seconds[::way], zone), timezone=zone)
    assert_each_reading_is_its_own_time(table, seconds)


@pytest.mark.parametrize("step_s", [1200, 3600])
@pytest.mark.parametrize("by_tag", [False, True])
def test_they_are_told_apart_with_one_row_per_tag(desk, step_s, by_tag):
    seconds = around(step_s=step_s)
    rows = sorted(((s, tag) for s in seconds for tag in "ab"), key=lambda row: row[by_tag])
    text = "time,tag,value\n" + "".join(f"{local(s)},{tag},{s}\n" for s, tag in rows)
    assert_each_reading_is_its_own_time(desk.table(text, timezone="Europe/Berlin"), seconds)


@pytest.mark.parametrize(("before_s", "after_s"), [(7200, -1200), (-1200, 7200), (7200, 1800)])
@pytest.mark.parametrize("way", [1, -1])
def test_a_file_may_begin_or_end_in_the_repeated_hour(desk, before_s, after_s, way):
    seconds = around(step_s=600, before_s=before_s, after_s=after_s)
    table = desk.table(wide(seconds[::way]), timezone="Europe/Berlin")
    assert_each_reading_is_its_own_time(table, seconds)


def test_a_repeated_hour_that_the_order_does_not_settle_is_refused(desk):
    once = [second for second in around() if not 0 <= second - CHANGES["Europe/Berlin"] < 3600]
    for seconds in (sorted(around(), key=local), once):
        refusal = desk.refusal(wide(seconds), timezone="Europe/Berlin")
        assert "line 5: 2023-10-29 02:00:00 happened twice in Europe/Berlin" in refusal


def test_a_time_that_the_clocks_skipped_is_refused(desk):
    refusal = desk.refusal("time,x\n2024-03-31 02:30,1\n", timezone="Europe/Berlin")
    assert "line 2: 2024-03-31 02:30:00 never happened" in refusal


@pytest.mark.parametrize(
    "text",
    ["time,x\n2024-07-01T10:00Z,1\n", "time,x\n1719828000,1\n", "time_utc,x\n2024-07-01 10:00,1\n"],
)
def test_the_zone_is_only_for_times_that_name_none(desk, text):
    assert desk.times(text, timezone="Asia/Seoul") == ["2024-07-01 10:00:00"]


@pytest.mark.parametrize("zone", ["Berlin", "Europe", "", "../x", "a\0b", "x" * 999])
def test_an_unknown_zone_is_refused(desk, zone):
    assert "is not a time zone" in desk.refusal("time,x\n2024-07-01,1\n", timezone=zone)


@pytest.mark.parametrize("way", [1, -1])
def test_a_lone_reading_in_the_repeated_hour_is_not_guessed(desk, way):
    text = wide(around(step_s=7200, before_s=10_800, after_s=10_800)[::way])
    assert "happened twice" in desk.refusal(text, timezone="Europe/Berlin")


def test_an_abbreviation_in_the_header_counts_unless_a_zone_is_chosen(desk):
    assert desk.times("Time (EST),x\n2024-07-01 10:00,1\n") == ["2024-07-01 15:00:00"]
    assert desk.times(timezone="America/New_York") == ["2024-07-01 14:00:00"]
    assert "choose its time zone" in desk.refusal("Time (CET/CEST),x\n2024-07-01 10:00,1\n")
