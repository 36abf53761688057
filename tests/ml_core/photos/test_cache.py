import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ml_core.photos import cache


def get(folder, key, value):
    return cache.remembered(folder, key, lambda: {"a": np.full(1000, value)})["a"][-1]


def test_an_entry_is_computed_once(tmp_path):
    assert [get(tmp_path / "new", "key", value) for value in (1, 2)] == [1, 1]


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda whole: whole[:500], lambda whole: whole[:-1] + b"x"]
)
def test_a_damaged_entry_is_computed_again(tmp_path, damage):
    get(tmp_path, "key", 1)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [get(tmp_path, "key", value) for value in (2, 3)] == [2, 2]


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert [get(tmp_path / "file", "key", value) for value in (1, 2)] == [1, 2]


def test_trimming_keeps_what_was_used_last(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)
    for age, key in enumerate("abc"):
        get(tmp_path, key, 1)
        os.utime(tmp_path / f"{key}{cache.SUFFIX}", (age, age))
    get(tmp_path, "a", 1)
    cache.trim(tmp_path)
    assert sorted(path.stem for path in tmp_path.iterdir()) == ["a", "c"]


def test_users_that_write_and_trim_at_once_all_get_their_values(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 20_000)

    def use(turn):
        cache.trim(tmp_path)
        return get(tmp_path, str(turn % 5), turn % 5)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(use, range(200))) == [turn % 5 for turn in range(200)]
