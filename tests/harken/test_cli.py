import json
import os
import subprocess
import sys

import numpy as np
import pytest

from tests import sounds


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    sounds.write(folder / "fan" / "Normal", sounds.healthy, range(12))
    sounds.write(folder / "new", sounds.faulty, [50])
    sounds.write(folder / "new", sounds.silent, [0])
    (folder / "notes.wav").write_text("not sound")
    assert harken(folder, "fit", "fan", "--out", "model").returncode == 0
    return folder


def harken(folder, *args):
    env = os.environ | {"HARKEN_HOME": str(folder / "home")}
    command = [sys.executable, "-m", "harken", *args]
    return subprocess.run(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )


def test_evaluate_reports_on_healthy_clips_alone(folder):
    done = harken(folder, "evaluate", "fan", "--folds", "3")
    assert "False alarms, of 12 healthy" in done.stdout
    assert "Confusion matrix" in (folder / "fan-evaluation.html").read_text()


def test_predict_and_explain_agree_and_need_no_installation(folder):
    lines = harken(folder, "predict", "model", "new").stdout.splitlines()
    faulty, silent = map(json.loads, lines)
    assert faulty | {"score": 0, "threshold": 0} == {
        **{"file": "new/faulty-50.wav", "start": 0, "end": 3, "score": 0, "threshold": 0},
        **{"verdict": "unknown", "faults": []},
    }
    assert silent["verdict"] == "no_data"

    assert harken(folder, "explain", "model", faulty["file"], "--out", "out").returncode == 0
    record = json.loads((folder / "out" / "faulty-50.json").read_text())
    assert record["output"] == pytest.approx(faulty["score"], rel=1e-4)
    assert np.shape(record["values"]) == (len(record["rows"]), len(record["columns"]))
    assert record["summary"] in (folder / "out" / "faulty-50.html").read_text()
    assert not (folder / "home").exists()


@pytest.mark.parametrize(
    ("args", "named"),
    [
        ("predict model notes.wav", "notes.wav"),
        ("predict model missing.wav", "missing.wav"),
        ("predict new notes.wav", "new"),
        ("fit fan --out model", "model"),
        ("fit new --out other", "new"),
        ("fit fan --out other --miss-cost 0", "--miss-cost"),
        ("import new", "--machine"),
        ("import missing", "missing"),
        ("import notes.wav --machine fan", "notes.wav"),
        ("token nobody", "nobody"),
        ("adduser kim --role admin", "HARKEN_PASSWORD"),
        ("worker --queues cooking", "cooking"),
        ("demo --data new", "new"),
    ],
)
def test_a_refusal_is_one_line_that_names_its_cause(folder, args, named):
    result = harken(folder, *args.split())
    assert result.returncode != 0
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    assert named in line


def test_a_bad_file_does_not_cost_the_others_their_verdicts(folder):
    result = harken(folder, "predict", "model", "notes.wav", "new")
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2)


def test_a_file_name_that_is_not_text_is_explained_and_imported(folder):
    odd = folder / "odd" / os.fsdecode(b"l\xfcfter.wav")
    odd.parent.mkdir()
    odd.write_bytes(sounds.faulty(51))
    assert harken(folder, "explain", "model", "odd", "--out", "odd").returncode == 0
    assert harken(folder, "import", "odd", "--machine", "odd").returncode == 0


def test_two_folders_of_one_name_do_not_become_one_machine(folder):
    sounds.write(folder / "pump" / "3" / "normal", sounds.healthy, [0])
    sounds.write(folder / "valve" / "3" / "normal", sounds.healthy, [1])
    assert [harken(folder, "import", "pump/3").returncode for _ in range(2)] == [0, 0]
    assert "--machine" in harken(folder, "import", "valve/3").stderr


def test_the_web_process_imports_no_heavy_library():
    code = "import sys, harken.asgi, harken.urls; print(*sys.modules)"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "harken.settings"}
    loaded = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()
    assert "harken.pages.evidence" in loaded
    assert not {"torch", "shap", "librosa", "sklearn"} & set(loaded)
