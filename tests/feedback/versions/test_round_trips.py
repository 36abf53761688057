"""Each kind: the same model from the same data, and its version and data out and in again."""

import io
import json
import shutil
import zipfile
from dataclasses import replace
from datetime import timedelta
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from detection import deployments
from detection.models import Prediction
from explain import explanations
from feedback.baselines import rebaselining
from feedback.labelling import fault_types
from feedback.models import TrainingRun
from feedback.versions import datasets, promotion, runs, training
from harken import cli, home
from ml_core import folders
from ml_core.photos import classifier as photo_classifier
from ml_core.sensors import teaching
from ml_core.sound import classifier as sound_classifier
from plant import captures, machines
from plant import readings as feeds
from plant.models import FaultType, Machine
from tests import photos, readings, sounds, versions


@pytest.fixture(autouse=True)
def _briefly(monkeypatch):
    for module, steps in (
        (sound_classifier, {"max_steps": 6}),
        (photo_classifier, {"steps": (6, 6)}),
    ):
        monkeypatch.setattr(module.Classifier, "PRESET", replace(module.Classifier.PRESET, **steps))
    monkeypatch.setattr(teaching, "MAX_STEPS", 12)


@pytest.fixture
def harken(monkeypatch, capsys):
    """Runs a command in this process, on the test's own database."""
    monkeypatch.setattr(home, "open_installation", lambda: None)

    def harken(*words):
        args = cli.parser().parse_args(map(str, words))
        module, function = args.run.split(":")
        getattr(import_module(f"harken.commands.{module}"), function)(args)
        return capsys.readouterr().out

    return harken


def examples_of(kind, folder):
    """Writes a folder of examples, and gives a file of each class that is not in it."""
    if kind == "sensors":
        write, pump, ago = readings.write, readings.pump, readings.ago
        write(folder / "normal" / "a.csv", pump(ago(86_400), 600))
        for n in range(2):
            table = pump(ago(80_000 - 1000 * n), 120, fault="imbalance")
            write(folder / "worn" / f"{n}.csv", table)
        (folder / "context.json").write_text(json.dumps([readings.SPEED]))
        return [write(folder.parent / "new.csv", pump(ago(300), 120, fault="imbalance"))]
    maker, good, bad = (sounds, sounds.healthy, sounds.faulty)
    if kind == "photo":
        photos.require_weights()
        maker, good, bad = (photos, photos.good, photos.stained)
    maker.write(folder / "normal", good, range(9))
    maker.write(folder / "worn", bad, range(20, 25))
    return [*maker.write(folder.parent, good, [90]), *maker.write(folder.parent, bad, [91])]


def files_of(version):
    return {file.name: file.read_bytes() for file in version.folder.iterdir()}


def unzipped(response, folder):
    zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content))).extractall(folder)
    return folder


def upload(api, path, folder, **fields):
    with Path(shutil.make_archive(folder, "zip", folder)).open("rb") as file:
        response = api("admin").post(path, {"file": file, **fields}, format="multipart")
    assert response.status_code == 202, response.json()
    return response.json()["id"]


def said(machine):
    """What a machine's labels say of which data."""

    def content(example):
        if example.span is None:
            return example.source.name
        table = example.source.table(example.span)
        return (
            table.channels,
            sorted(table.units.items()),
            table.times_us.tobytes(),
            table.values.tobytes(),
        )

    return sorted((e.labels, content(e)) for e in datasets.examples(machine.labels.accepted()))


@pytest.mark.parametrize("kind", ["sound", "sensors", "photo"])
def test_a_kind_repeats_itself_and_travels(kind, api, people, work, harken, tmp_path, monkeypatch):
    admin = people["admin"]
    work = partial(work, skip=["score.capture"])
    new = examples_of(kind, tmp_path / "given")
    harken("import", tmp_path / "given", "--machine", "fan-1")
    work()
    machine = Machine.objects.get()

    def retrain(**body):
        id = api("admin").post("training-runs/", {"kind": kind, **body}).json()["id"]
        work()
        return TrainingRun.objects.get(id=id)

    # The same data and seed give the same bytes, whether or not their losses are drawn.
    first = retrain()
    assert (first.status, retrain().status) == ("done", "skipped"), first.message
    other = retrain(seed=1)
    assert (
        files_of(other.version)["weights.safetensors"]
        != files_of(first.version)["weights.safetensors"]
    )
    with monkeypatch.context() as patch:
        fit = training.models.fit
        patch.setattr(training.models, "fit", lambda *a, **k: fit(*a, **k | {"curves": None}))
        assert files_of(retrain().version) == files_of(first.version)
    curves = api("operator").get(f"training-runs/{first.id}/losses/").json()["results"]
    assert len(curves) >= 3
    assert all(point[1] > 0 for curve in curves for point in curve["points"])
    assert curves[-1]["points"][-1][2] > 0

    # An exported version judges as the plant does now: by its present names and costs.
    promotion.promote(first.version, by=admin, reason="To export.")
    machines.rename(machine, "hall 2/fan", by=admin)
    fault_types.rename(FaultType.objects.get(), "wear", by=admin)
    machine.deployments.update(limit=0.7)
    Machine.objects.update(criticality=5)
    for file in new:
        if kind == "sensors":
            feeds.receive(machine, readings.pump(readings.ago(300), 120, fault="imbalance"))
        else:
            captures.receive(machine, file, name=file.name)
    live = versions.live(machine, kind).model
    sources = (
        new if kind != "sensors" else [readings.pump(readings.ago(300), 120, fault="imbalance")]
    )
    expected = [each for source in sources for each in live.predict("fan-1", source)]
    exported = api("admin").get(f"model-versions/{first.version_id}/export/")
    model = unzipped(exported, tmp_path / "exported")
    lines = harken("predict", model, *new, "--machine", "hall 2/fan").splitlines()
    found = [json.loads(line) for line in lines]
    assert [f["score"] for f in found] == pytest.approx([each.score for each in expected])
    assert [(f["verdict"], f["faults"]) for f in found] == [
        (each.verdict, ["wear"] * len(each.faults)) for each in expected
    ]
    assert found[-1]["verdict"] in ("fault", "unknown")

    # Its data is a folder of examples, which comes back the same.
    data = unzipped(api("admin").get(f"datasets/export/?kind={kind}"), tmp_path / "data")
    assert {(e.machine, e.labels) for e in folders.scan(data)} == {
        ("hall 2/fan", ("normal",)),
        ("hall 2/fan", ("wear",)),
    }
    id = upload(api, "datasets/", data, machine="twin")
    work(skip=["score.capture", runs.TRAIN])
    assert api("admin").get(f"datasets/{id}/").json()["status"] == "done"
    twin = machines.find("twin")
    assert said(twin) == said(machine)
    assert {label.author for label in twin.labels.all()} == {admin}
    assert twin.channels.filter(context=True).count() == (kind == "sensors")
    runs.cancel(twin.runs.get(), by=admin)

    # What `fit` makes of that data becomes a candidate, and once live explains its verdicts.
    harken("fit", data, "--out", tmp_path / "fitted")
    id = upload(api, "model-versions/", tmp_path / "fitted")
    work()
    run = TrainingRun.objects.get(id=id)
    assert (run.status, run.gate, run.version.faults) == ("done", "unproven", ["wear"]), run.message
    assert list(run.comparison["against"].values()) == [first.version_id]
    assert deployments.live_version(machine, kind) == first.version
    assert not run.upload.exists()
    promotion.promote(run.version, by=admin, reason="To try.")
    work(skip=[explanations.EXPLAIN])
    verdict = machine.predictions.filter(history=False).first()
    Prediction.objects.filter(id=verdict.id).update(version=run.version)
    explanations.compute(verdict.id)
    healthy = Prediction.objects.get(id=verdict.id).explanation.healthy
    assert (healthy and healthy.machine) == (machine if kind == "sound" else None)
    assert run.version.healthy_clips.first() == healthy  # which keeps it from retention


def test_a_model_of_readings_needs_its_channels_and_can_be_rebaselined(
    sensed, bring, people, work, harken, tmp_path
):
    version, admin = sensed.deployments.get().version, people["admin"]
    harken("export-version", version.id, "--out", tmp_path / "model")
    table = readings.pump(readings.ago(9000), 20)
    bring(replace(table, channels=("Other", *table.channels[1:])), machine="pump-2")
    own, other = (
        harken("import-version", tmp_path / "model", *machine)
        for machine in ([], ["--machine", "pump-2"])
    )
    work()
    assert f"does not have: “{table.channels[0]}”" in TrainingRun.objects.get(id=other).message

    promotion.promote(TrainingRun.objects.get(id=own).version, by=admin, reason="To try.")
    start = sensed.labels.get().start
    struck = {"start": start, "end": start + timedelta(minutes=3)}
    proposal = rebaselining.propose(sensed, "sensors", "strike", by=admin, **struck)
    work()
    proposal.refresh_from_db()
    assert proposal.stage == "ready", proposal.run.message
    harken("export-labels", "--version", version.id, "--out", tmp_path / "data")
    assert [example.labels for example in folders.scan(tmp_path / "data")] == [("normal",)]


def test_the_commands_fit_predict_and_explain_photos(harken, tmp_path):
    photos.require_weights()
    photos.write(tmp_path / "parts" / "normal", photos.good, range(10))
    [stained] = photos.write(tmp_path / "new", photos.stained, [50])
    photos.write(tmp_path / "new", photos.black, [0])
    harken("fit", tmp_path / "parts", "--out", tmp_path / "model")
    lines = harken("predict", tmp_path / "model", tmp_path / "new").splitlines()
    said = [(each["verdict"], each["start"], each["end"]) for each in map(json.loads, lines)]
    assert said == [("no_data", None, None), ("unknown", None, None)]
    harken("explain", tmp_path / "model", stained, "--out", tmp_path)
    assert (tmp_path / "stained-50.html").read_text().count('"source":"data:image') == 3
