import json
from contextlib import suppress

import numpy as np
import pytest

from ml_core import model, storage
from ml_core.errors import Refusal


@pytest.fixture
def folder(baseline, tmp_path):
    baseline.save(tmp_path / "model")
    return tmp_path / "model"


def edit_manifest(folder, **changes):
    path = folder / storage.MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_model_is_a_manifest_and_safetensors(folder):
    assert {path.name for path in folder.iterdir()} == {"manifest.json", "weights.safetensors"}


def test_a_model_is_never_overwritten(baseline, folder):
    with pytest.raises(Refusal, match="never overwritten"):
        baseline.save(folder)
    assert list(folder.parent.iterdir()) == [folder]


def test_an_empty_folder_may_be_filled(baseline, tmp_path):
    baseline.save(tmp_path)
    assert model.load(tmp_path).machines == baseline.machines


def test_a_place_that_cannot_be_written_is_refused(baseline, folder):
    with pytest.raises(Refusal, match="cannot be written"):
        baseline.save(folder / storage.MANIFEST / "inside a file")


def test_a_newer_format_is_refused(folder):
    edit_manifest(folder, format=storage.FORMAT + 1)
    with pytest.raises(Refusal, match="newer version"):
        model.load(folder)


def test_a_folder_without_a_manifest_is_refused(tmp_path):
    with pytest.raises(Refusal, match="not a model folder"):
        model.load(tmp_path)


@pytest.mark.parametrize("name", [storage.MANIFEST, storage.WEIGHTS])
def test_a_truncated_file_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(Refusal, match="damaged"):
        model.load(folder)


@pytest.mark.parametrize("changes", [{"method": "os:system"}, {"detector": []}, {"format": "one"}])
def test_a_manifest_that_makes_no_sense_is_refused(folder, changes):
    edit_manifest(folder, **changes)
    with pytest.raises(Refusal, match="damaged"):
        model.load(folder)


def test_no_flipped_bit_changes_a_model_unnoticed(tmp_path):
    manifest, arrays = {"threshold": 1.25, "machines": ["fan-1"]}, {"mean": np.arange(3.0)}
    storage.write(folder := tmp_path / "model", manifest, arrays)
    for path in folder.iterdir():
        whole = path.read_bytes()
        for at in range(len(whole)):
            path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
            with suppress(Refusal), storage.opened(folder) as (read, read_arrays):
                assert manifest.items() <= read.items()
                assert read_arrays["mean"].tolist() == [0, 1, 2]
        path.write_bytes(whole)
    storage.verify(folder)
