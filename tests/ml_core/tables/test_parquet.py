from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MOMENTS = pd.date_range("2024-01-31 10:00", periods=2, freq="s", unit="ns")


@pytest.mark.parametrize(
    "times",
    [
        pa.array(MOMENTS + pd.Timedelta(hours=9)),
        pa.array(MOMENTS.tz_localize("UTC").tz_convert("Europe/Berlin")),
        pa.array(MOMENTS.asi8),
        pa.array(MOMENTS.asi8 / 1e9),
        pa.array(MOMENTS.strftime("%Y-%m-%dT%H:%M:%SZ")),
    ],
)
def test_times_may_be_of_any_type(desk, times):
    pq.write_table(pa.table({"a": [1.5, 2.5], "time": times}), desk.path)
    assert desk.times(timezone="Asia/Seoul") == ["2024-01-31 10:00:00", "2024-01-31 10:00:01"]


def test_readings_may_be_of_any_type(desk):
    columns = {
        "a [bar]": pa.array([1.5, float("inf")], pa.float32()),
        "b": pa.array([None, 2], pa.int8()),
        "c": [True, False],
        "d": [Decimal("1.25"), None],
        "e": ["Bad", "2,5"],
        "lists": [[1], [2]],
    }
    pq.write_table(pa.table(columns), desk.path)
    assert desk.values() == {
        "a": [1.5, None],
        "b": [None, 2],
        "c": [1, 0],
        "d": [1.25, None],
        "e": [None, 2.5],
    }


def test_a_frames_index_is_its_time_and_categories_are_tags(desk):
    frame = pd.DataFrame({"tag": pd.Categorical(["a", "b"]), "value": [1.234, 987]}, MOMENTS)
    frame.to_parquet(desk.path)
    assert desk.values() == {"a": [1.234, None], "b": [None, 987]}


def test_a_damaged_file_is_refused(desk):
    pq.write_table(pa.table({"a": [1.5, 2.5]}), desk.path)
    assert "damaged" in desk.refusal(desk.path.read_bytes()[:-9])


def test_the_index_of_a_filtered_frame_is_no_channel(desk):
    times = pd.date_range("2024-01-31", periods=3, tz="Europe/Berlin")
    pd.DataFrame({"time": times, "x": [1.5, 2, 3]}, [9, 2, 40]).to_parquet(desk.path)
    assert desk.values() == {"x": [1.5, 2, 3]}
    assert desk.times()[0] == "2024-01-30 23:00:00"
