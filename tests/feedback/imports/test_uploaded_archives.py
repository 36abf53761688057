"""Archives and models that are not what they should be."""

import hashlib
import io
import json
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors import numpy as safetensors

from feedback.models import DatasetImport, TrainingRun
from feedback.versions import comparison
from ml_core import archives, folders, model, storage
from ml_core.errors import Refusal
from plant import files as stored_files
from plant import machines
from tests import sounds

WEIGHTS, MANIFEST = storage.WEIGHTS, storage.MANIFEST


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """The files of a model of fan-1."""
    folder = tmp_path_factory.mktemp("fitted")
    sounds.write(folder / "data" / "Fan-1" / "normal", sounds.healthy, range(8))
    model.fit(folders.scan(folder / "data")).save(folder / "model")
    return {file.name: file.read_bytes() for file in (folder / "model").iterdir()}


@pytest.fixture
def post(api, settings, tmp_path):
    settings.MODELS_DIR = tmp_path

    def post(path, content, **fields):
        file = SimpleUploadedFile("sent.zip", content)
        return api("admin").post(path, {"file": file, **fields}, format="multipart")

    return post


@pytest.mark.parametrize("path", ["model-versions/", "datasets/"])
def test_a_bad_archive_is_refused_at_once(post, path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_FILES", 3)
    monkeypatch.setattr(archives, "MAX_UNPACKED", 2**20)
    monkeypatch.setattr(archives, "MAX_LISTING", 2000)
    for why, content in {
        "not a zip file": b"text",
        "'../a.wav' lies outside": zipped({"../a.wav": ""}),
        "'/a.wav' lies outside": zipped({"/a.wav": ""}),
        "deep": zipped({"a/" * 20: ""}),
        "more than 3 files": zipped(dict.fromkeys("abcd", "")),
        "files and folders": zipped({"a" * 3000: ""}),
        "unpacks to more": zipped({"a": bytes(2**21)}),
        "unusual compression": zipped({"a": ""}, zipfile.ZIP_BZIP2),
    }.items():
        response = post(path, content)
        assert response.status_code == 400
        assert response.json()["detail"].startswith("sent.zip: ")
        assert why in response.json()["detail"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 255)), max_size=4))
def test_damage_to_an_archive_is_a_refusal_at_worst(tmp_path_factory, changes):
    content = bytearray(zipped({"normal/a.wav": "some sound " * 9}).ljust(151))
    for place, byte in changes:
        content[place] = byte
    (file := tmp_path_factory.getbasetemp() / "damaged.zip").write_bytes(content)
    with suppress(Refusal), archives.opened(file, "a.zip") as archive:
        assert all(len(archive.read(each)) <= each.file_size for each in archive.infolist())


def test_a_models_machines_are_matched_by_name(post, fitted, people, work, settings):
    refused = post("model-versions/", zipped(fitted))
    assert "no machine named “Fan-1”" in refused.json()["detail"]
    assert not list(settings.MODELS_DIR.iterdir())
    machine = machines.add(machines.described("old name"), by=None)
    assert post("model-versions/", zipped(fitted), machine="old name").status_code == 202
    machines.rename(machine, "fan-1", by=people["admin"])
    post("model-versions/", zipped({f"model/{name}": data for name, data in fitted.items()}))
    work()
    versions = [run.version for run in TrainingRun.objects.all()]
    assert [model.load(version.folder).machines for version in versions] == [["old name"]] * 2
    assert not machine.deployments.exists()


@pytest.mark.parametrize(("found", "gate"), [("passed", "unproven"), ("failed", "failed")])
def test_an_imported_model_can_fail_the_gate_but_not_pass_it(
    post, fitted, machine, work, monkeypatch, found, gate
):
    monkeypatch.setattr(comparison, "compare", lambda *_: {"gate": found})
    post("model-versions/", zipped(fitted))
    work()
    assert TrainingRun.objects.get().gate == gate


def test_a_model_can_neither_run_code_nor_leave_a_file(post, fitted, machine, work, tmp_path):
    mark = tmp_path / "ran"
    pickled = b"cos\nmkdir\n(V%s\ntR." % bytes(mark)  # unpickling it would make that folder
    manifest = json.loads(fitted[MANIFEST])
    (link := zipfile.ZipInfo("link")).external_attr = 0o120777 << 16
    for changed, weights in [
        ({"sha256": hashlib.sha256(pickled).hexdigest()}, pickled),
        ({"method": "os:mkdir"}, fitted[WEIGHTS]),
        ({}, fitted[WEIGHTS]),
    ]:
        extra = {link: str(tmp_path), "link/ran": "", "__init__.py": "", "model.pkl": pickled}
        files = {**extra, MANIFEST: json.dumps(manifest | changed), WEIGHTS: weights}
        assert post("model-versions/", zipped(files)).status_code == 202
        work()
    runs = TrainingRun.objects.order_by("id")
    assert [run.status for run in runs] == ["failed", "failed", "done"]
    assert {file.name for file in runs.last().version.folder.iterdir()} == {MANIFEST, WEIGHTS}
    assert not mark.exists()


def test_a_damaged_model_fails_its_run_and_leaves_nothing(post, fitted, machine, work, settings):
    manifest, arrays = json.loads(fitted[MANIFEST]), safetensors.load(fitted[WEIGHTS])

    def rewritten(name, manifest, arrays):
        del (manifest := dict(manifest))["sha256"]
        storage.write(folder := settings.SCRATCH_DIR / name, manifest, arrays)
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    for text in ("[" * 100_000, "{}", json.dumps(manifest | {"kind": "os.system"})):
        refused = post("model-versions/", zipped(fitted | {MANIFEST: text}))
        assert "damaged" in refused.json()["detail"]
    assert WEIGHTS in post("model-versions/", zipped({MANIFEST: "{}"})).json()["detail"]
    for files in (
        fitted | {WEIGHTS: b"\x80\x04not weights"},
        rewritten("method", manifest | {"method": "os:system"}, arrays),
        rewritten("notes", manifest | {"notes": [{}]}, arrays),
        rewritten(
            "shapes",
            manifest,
            {n: a if a.size > 40_000 else a.ravel()[:1] for n, a in arrays.items()},
        ),
        rewritten(
            "numbers",
            manifest,
            {
                n: a if a.shape == (48_000,) or a.dtype.kind != "f" else a * np.nan
                for n, a in arrays.items()
            },
        ),
    ):
        id = post("model-versions/", zipped(files)).json()["id"]
        work()
        run = TrainingRun.objects.get(id=id)
        assert run.message.startswith("sent.zip: this model is damaged")
    assert not list(settings.MODELS_DIR.iterdir())


def test_a_folder_with_the_archives_name_is_a_machine_if_it_has_others_beside_it(post, api, work):
    files = {f"{name}/normal/a.wav": sounds.healthy(0) for name in ("sent", "other")}
    id = post("datasets/", zipped(files)).json()["id"]
    work()
    assert api("admin").get(f"datasets/{id}/").json()["machines"] == ["other", "sent"]


def test_a_dataset_that_cannot_be_imported_says_why(post, api, work, settings):
    clip = sounds.healthy(0)
    for why, files in {
        "`normal`": {"2024/a.wav": clip},
        "name no machine": {"sent/normal/a.wav": clip},
        "fan/normal/b.wav: this is not": {"fan/normal/a.wav": clip, "fan/normal/b.wav": "text"},
    }.items():
        id = post("datasets/", zipped(files)).json()["id"]
        work()
        ended = api("admin").get(f"datasets/{id}/").json()
        assert (ended["status"], machines.find("fan")) == ("failed", None)
        assert why in ended["message"]
        assert not (settings.READINGS_DIR / f"dataset-{id}").exists()


def test_an_archive_shows_how_far_it_has_come(post, work, monkeypatch):
    shown, keep = [], stored_files.keep

    def keep_and_look(*file):
        shown.append(DatasetImport.objects.get().message)
        keep(*file)

    monkeypatch.setattr(stored_files, "keep", keep_and_look)
    post("datasets/", zipped({"fan/normal/a.wav": sounds.healthy(0)}))
    work()
    assert shown == ["Storing files: 50%"]
    assert DatasetImport.objects.get().message == "Imported 1 clip."
