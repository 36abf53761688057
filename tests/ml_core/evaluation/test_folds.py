import shutil

import numpy as np
import pytest
import soundfile

from ml_core import folders
from ml_core.evaluation import folds
from ml_core.examples import Example
from ml_core.tables.files import TableFile
from tests import readings, sounds


@pytest.mark.parametrize(("healthy", "tested"), [(8, 0), (9, 5), (20, 20)])
def test_each_file_is_tested_once_unless_the_baseline_needs_it(tmp_path, healthy, tested):
    first, *_ = sounds.write(tmp_path / "normal", sounds.healthy, range(healthy))
    shutil.copy(first, first.with_name("copy.wav"))
    sounds.write(tmp_path / "leak", sounds.faulty, range(100, 106))
    dealt = folds.deal(folders.scan(tmp_path), "sound", 5)
    held = [example for _kept, own in dealt for example in own]
    assert len(held) == len(set(held)) == tested + 6
    for kept, own in dealt:
        assert len({e.source.read_bytes() for e in kept + own}) == len(kept + own) == healthy + 6
        assert sum(example.labels == ("normal",) for example in kept) >= 8


def test_one_long_table_is_cut_into_blocks_a_window_apart(tmp_path):
    table = TableFile(readings.write(tmp_path / "a.csv", readings.pump(1e9, 2000)))
    dealt = folds.deal([Example("a", table, "", ("normal",), "a")], "sensors", 5, window=30)
    spans = np.array([example.span for _kept, [example] in dealt]) - 1e9
    assert (spans[0, 0], spans[-1, 1]) == (0, 1999)
    assert (spans[1:, 0] - spans[:-1, 1]).tolist() == [30] * 4


@pytest.mark.parametrize("count", [3, 5])
def test_one_long_recording_is_cut_into_blocks_that_keep_their_windows(tmp_path, count):
    noise = np.random.default_rng(0).normal(0, 0.1, 120 * 8000)
    soundfile.write(tmp_path / "a.wav", noise, 8000)
    dealt = folds.deal([Example("a", tmp_path / "a.wav", "", ("normal",), "a")], "sound", count)
    assert [example.span for _kept, [example] in dealt] == [(0, 40), (40, 80), (80, 120)]


def test_a_file_that_lies_in_two_folders_is_never_on_both_sides(tmp_path):
    sounds.write(tmp_path / "normal", sounds.healthy, range(1))
    for fault in ("leak", "wear"):
        sounds.write(tmp_path / fault, sounds.faulty, range(100, 106))
    for kept, held in folds.deal(folders.scan(tmp_path), "sound", 5):
        assert {e.source.name for e in kept}.isdisjoint(e.source.name for e in held)


def test_blocks_of_fast_readings_are_a_window_of_seconds_apart(tmp_path):
    times = np.datetime64("2026-01-01") + np.arange(6000) * np.timedelta64(100, "ms")
    (tmp_path / "a.csv").write_text("time,x\n" + "".join(f"{time},1\n" for time in times))
    example = Example("a", TableFile(tmp_path / "a.csv"), "", ("normal",), "a")
    first, second = (held for _kept, [held] in folds.deal([example], "sensors", 2, window=30))
    assert second.span[0] - first.span[1] > 29
    assert second.id == "a, block 2 of 2"
