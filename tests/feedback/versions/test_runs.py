"""A run's process. A small program stands in for the trainer; tests/live has the real one."""

import subprocess
import sys
from contextlib import suppress

import pytest
from django.core.exceptions import PermissionDenied

from feedback.versions import runs, training
from plant import memory, processes
from plant.errors import Conflict
from tests import sounds

WAIT = "import time; time.sleep(60)"


@pytest.fixture
def run(machine, people):
    return runs.queue("sound", [machine], by=people["admin"])


@pytest.fixture
def supervise(run, monkeypatch, settings, tmp_path):
    """The stand-in leaves half a model behind. Gives its process."""
    settings.MODELS_DIR = tmp_path

    def supervise(program, meanwhile=lambda: None):
        started = []

        def start(*_args):
            for name in (f".run-{run.id}-ab.cd", f"run-{run.id}-ab", f"run-{run.id}0-ab"):
                (tmp_path / name).mkdir(exist_ok=True)
            started.append(subprocess.Popen([sys.executable, "-S", "-c", program]))
            meanwhile()
            return started[0]

        monkeypatch.setattr(processes, "start", start)
        runs.supervise(run.id)
        run.refresh_from_db()
        return started and started[0]

    return supervise


@pytest.mark.parametrize(
    ("program", "why"),
    [
        ("raise SystemExit(3)", "exit code 3"),
        ("import os; os.kill(os.getpid(), 9)", "killed from outside"),
        ("import os; os.kill(os.getpid(), 15)", "Terminated"),
        (f"held = b'x' * 2**27; {WAIT}", "more than the 64.0\xa0MB of memory"),
    ],
)
def test_a_process_that_dies_says_why_and_leaves_nothing(run, supervise, settings, program, why):
    settings.TRAINING_MEMORY_BYTES = 2**26
    supervise(program)
    assert (run.status, run.version) == ("failed", None)
    assert why in run.message
    assert [left.name for left in settings.MODELS_DIR.iterdir()] == [f"run-{run.id}0-ab"]


def test_addresses_that_are_only_reserved_do_not_count(run, supervise, settings):
    settings.TRAINING_MEMORY_BYTES = 2**26
    supervise("import mmap, time; held = mmap.mmap(-1, 2**30); time.sleep(0.4)")
    assert 0 < run.peak_bytes < 2**26
    assert "exit code 0" in run.message


def test_a_first_baseline_is_tried_again_after_a_crash(run, supervise):
    type(run).objects.update(first_baseline=True)
    with pytest.raises(ChildProcessError):
        supervise("raise SystemExit(1)")
    assert runs.unfinished(run.id).exists()


def test_cancelling_kills_the_process(run, supervise, people):
    process = supervise(WAIT, meanwhile=lambda: runs.cancel(run, by=people["admin"]))
    assert process.returncode == -9
    assert (run.status, run.cancelled, run.message) == ("failed", True, "Cancelled by admin.")


def test_a_queued_run_that_is_cancelled_never_starts(run, supervise, api, people):
    with pytest.raises(PermissionDenied):
        runs.cancel(run, by=people["supervisor"])
    assert api("admin").post(f"training-runs/{run.id}/cancel/").json()["status"] == "failed"
    assert not supervise(WAIT)
    with pytest.raises(Conflict):
        runs.cancel(run, by=people["admin"])


def test_a_run_that_is_cancelled_as_it_ends_keeps_no_version(
    machine, teach, people, monkeypatch, settings, tmp_path
):
    settings.MODELS_DIR = tmp_path / "models"
    teach(sounds.healthy, range(9), "normal")
    run, link = machine.runs.get(), training._link

    def cancel(*args):
        link(*args)
        with suppress(Conflict):
            runs.cancel(run, by=people["admin"])

    monkeypatch.setattr(training, "_link", cancel)
    training.train(run.id)
    run.refresh_from_db()
    assert (run.version, run.learned.count(), machine.deployments.count()) == (None, 0, 0)
    assert not list(settings.MODELS_DIR.iterdir())


@pytest.mark.parametrize(
    ("membership", "files", "limit"),
    [
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "5000"}, 5000),
        ("0::/", {"memory.max": "7000"}, 7000),
        ("4:memory:/docker/x\n1:cpu:/", {"memory/memory.limit_in_bytes": "9000"}, 9000),
    ],
)
def test_the_usual_limit_follows_the_container(monkeypatch, tmp_path, membership, files, limit):
    for name, content in {"own": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(memory, "GROUPS", tmp_path)
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "own")
    assert runs.memory_limit() == 0.6 * limit
