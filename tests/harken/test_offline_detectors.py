"""A new detector is one file and one line in the registry, as docs/contributing.md says."""

import ast
import json
import re
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import ml_core.sound
from harken import cli
from ml_core import model, registry
from ml_core.detector import Evidence
from ml_core.photos.detector import PhotoDetector
from ml_core.sensors import simulator as sensors
from ml_core.sensors import statistics
from ml_core.sensors.detector import SensorDetector
from ml_core.sound import exported
from ml_core.sound import simulator as sounds
from ml_core.sound.reading import RATE_HZ
from tests import photos
from tests.detectors import methods

PAGE = Path(__file__).parents[2] / "docs" / "contributing.md"
METHOD = "levels"


@dataclass(frozen=True)
class SensorLevels(SensorDetector):
    limits: dict[str, float]

    @classmethod
    def learn(cls, profile, history, job):
        return 2 * float(np.nanmax(np.abs(history.residuals)))

    def score(self, machine, batch):
        worst = np.nanmax(np.abs(statistics.mean(batch.residuals, axis=1)), axis=1)
        return Evidence(worst / self.limits[machine])


@dataclass(frozen=True)
class PhotoLevels(PhotoDetector):
    patches: dict[str, np.ndarray]

    @classmethod
    def learn(cls, album, hints, job):
        assert album.good.all()
        return np.concatenate([album.patches(photo) for photo in range(len(album.shots))])

    def cells(self, machine, features, hints):
        return 1 - (features @ self.patches[machine].T).max(axis=1, keepdims=True)

    def score(self, machine, batch):
        return Evidence(batch.cells.max(axis=(1, 2)) / 0.35)


@pytest.fixture
def sound(tmp_path, monkeypatch):
    """The page's own file and line."""
    source, line = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (tmp_path / "levels.py").write_text(source)
    monkeypatch.setattr(ml_core.sound, "__path__", [*ml_core.sound.__path__, str(tmp_path)])
    monkeypatch.setitem(registry.DETECTORS["sound"], *ast.literal_eval(f"{{{line}}}").popitem())

    def write(folder, seed, faulty):
        samples = sounds.simulate("pump", 0, seed, "cavitation" if faulty else None, 2)
        soundfile.write(path := folder / f"{seed}.wav", samples, RATE_HZ)
        return path

    yield write
    sys.modules.pop("ml_core.sound.levels", None)


@pytest.fixture(name="sensors")
def readings(monkeypatch):
    monkeypatch.setitem(registry.DETECTORS["sensors"], METHOD, f"{__name__}:SensorLevels")

    def write(folder, seed, faulty):
        fault = "imbalance" if faulty else None
        table = sensors.simulate("pump", 1.8e9 + 60 * seed, 60, speed=1, fault=fault)
        times = pd.to_datetime(table.times_us, unit="us").rename("time")
        pd.DataFrame(table.values, times, table.channels).to_csv(path := folder / f"{seed}.csv")
        return path

    return write


@pytest.fixture
def photo(monkeypatch):
    photos.require_weights()
    monkeypatch.setitem(registry.DETECTORS["photo"], METHOD, f"{__name__}:PhotoLevels")

    def write(folder, seed, faulty):
        return photos.write(folder, photos.stained if faulty else photos.good, [seed])[0]

    return write


@pytest.fixture
def harken(monkeypatch, capsys):
    monkeypatch.setattr(cli, "METHODS", (*cli.METHODS, METHOD))  # which were listed at its import

    def run(*words):
        args = cli.parser().parse_args(list(map(str, words)))
        module, function = args.run.split(":")
        getattr(import_module(f"harken.commands.{module}"), function)(args)
        return capsys.readouterr()

    return run


@pytest.mark.parametrize("kind", registry.MODELS)
def test_a_new_detector_fits_predicts_and_explains_by_its_name(kind, request, harken, tmp_path):
    write, saved = request.getfixturevalue(kind), tmp_path / "model"
    for label, seeds in (("normal", range(8)), ("fault", [8])):
        (folder := tmp_path / "examples" / label).mkdir(parents=True)
        for seed in seeds:
            write(folder, seed, faulty=label == "fault")
    healthy, faulty = write(tmp_path, 20, False), write(tmp_path, 21, True)

    said = harken("fit", tmp_path / "examples", "--method", METHOD, "--out", saved).err
    assert "healthy examples alone; others left out: 1." in said
    assert type(model.load(saved).detector).__name__.endswith("Levels")
    assert METHOD in methods(kind)
    for file, verdict in ((healthy, "normal"), (faulty, "unknown")):
        lines = list(map(json.loads, harken("predict", saved, file).out.splitlines()))
        assert {line["verdict"] for line in lines} == {verdict}
    harken("explain", saved, faulty, "--out", tmp_path)
    found = json.loads(faulty.with_suffix(".json").read_text())
    worst = max(line["score"] for line in lines)
    assert found["base"] + np.sum(found["values"]) == pytest.approx(worst, rel=1e-3)

    if kind == "sound":
        on_the_edge = exported.loads(exported.dumps(model.load(saved).detector, ""))
        assert [each.score for each in on_the_edge.predict("", faulty)] == [worst]
