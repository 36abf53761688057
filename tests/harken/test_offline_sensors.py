import json

import pandas as pd
import pytest

from harken import cli
from ml_core.sensors.simulator import simulate
from tests.sensors import LATER_S, START_S


def write(path, table, times="%Y-%m-%d %H:%M:%S"):
    frame = pd.DataFrame(table.values, columns=table.channels)
    if times:
        frame.insert(0, "time", pd.to_datetime(table.times_us, unit="us").strftime(times))
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)


@pytest.fixture
def harken(tmp_path, monkeypatch, capsys):
    def run(*args):
        monkeypatch.setattr("sys.argv", ["harken", *args])
        cli.main()
        return capsys.readouterr().out.splitlines()

    monkeypatch.chdir(tmp_path)
    write(tmp_path / "plant/pump/normal/a.csv", simulate("pump", START_S, 1500))
    (tmp_path / "plant/README.md").write_text("Readings of one pump.")
    (tmp_path / "plant/pump/normal/notes.txt").write_text("Taken on Monday.")
    return run


def test_predict_and_explain_agree_on_a_table(harken, tmp_path):
    write(tmp_path / "new/b.csv", simulate("pump", LATER_S + 800, 100, fault="imbalance"))
    harken("fit", "plant", "--out", "model", "--context", "speed")
    lines = [json.loads(line) for line in harken("predict", "model", "new")]
    assert lines[-1] | {"score": 0} == {
        **{"file": "new/b.csv", "score": 0, "threshold": 1, "verdict": "unknown", "faults": []},
        **{"start": "2027-01-15T18:14:30+00:00", "end": "2027-01-15T18:14:59+00:00"},
        "state": "load 1",
    }

    (summary,) = harken("explain", "model", "new/b.csv", "--out", "out")
    found = json.loads((tmp_path / "out/b.json").read_text())
    assert found["output"] == max(line["score"] for line in lines)
    assert found["columns"][0].startswith("2027-01-15T18:1")
    assert summary.startswith("new/b.csv: Vibration is")
    assert "Vibration" in (tmp_path / "out/b.html").read_text()


def test_times_are_read_in_the_zone_and_order_given(harken, tmp_path):
    write(tmp_path / "b.csv", simulate("pump", LATER_S - 12 * 86400, 5), "%d/%m/%Y %H:%M:%S")
    harken("fit", "plant", "--out", "model")
    options = "--timezone", "Europe/Berlin", "--date-order", "dmy"
    (line,) = harken("predict", "model", "b.csv", *options)
    assert json.loads(line)["start"] == "2027-01-03T17:00:00+00:00"


def test_a_window_of_one_gives_each_untimed_row_its_number(harken, tmp_path):
    write(tmp_path / "b.csv", simulate("pump", LATER_S + 100, 3), times=None)
    harken("fit", "plant", "--out", "model", "--window", "1")
    lines = harken("predict", "model", "b.csv")
    assert len(lines) == 3
    assert all(f'"start": {row}, "end": {row},' in line for row, line in enumerate(lines))


def test_a_table_of_other_channels_is_refused_by_name(harken, tmp_path, capsys):
    (tmp_path / "b.csv").write_text("time,level\n2027-01-15 18:00:00,1\n2027-01-15 18:00:01,2\n")
    harken("fit", "plant", "--out", "model")
    with pytest.raises(SystemExit, match="1"):
        harken("predict", "model", "b.csv")
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith("b.csv: it has none of the model's channels, such as Speed")


def test_too_few_rows_are_refused_with_the_number_needed(harken, tmp_path):
    write(tmp_path / "short/normal/a.csv", simulate("pump", START_S, 50))
    with pytest.raises(SystemExit, match=r"^short: .*50 rows.*at least 200"):
        harken("fit", "short", "--out", "model")


def test_clips_and_tables_are_not_fitted_together(harken, tmp_path):
    (tmp_path / "plant/fan/normal").mkdir(parents=True)
    (tmp_path / "plant/fan/normal/a.wav").write_bytes(b"RIFF")
    with pytest.raises(SystemExit, match="both clips and tables"):
        harken("fit", "plant", "--out", "model")
