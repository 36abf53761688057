"""The agent as it is built, beside the server's own ml_core, and with no way to torch or Django."""

import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from django.db import transaction
from hatchling.builders.wheel import WheelBuilder

from detection import deployments, exports
from detection.alarms import EXPLAIN
from detection.models import Agent
from feedback.versions import runs
from ml_core.sound.classifier import Classifier
from plant import keys
from tests import sounds, versions
from tests.live.installation import until

ROOT = Path(__file__).parents[2]
GUARDED = """
import sys
from importlib.metadata import distribution, packages_distributions

built = distribution("harken-edge")
needed = {each.split(">")[0] for each in built.requires}
needed |= {"harken-edge", "cffi", "pycparser", "typing_extensions"}  # those of soundfile
for module, owners in packages_distributions().items():
    if not needed & set(owners) and module not in {"ml_core", *sys.modules}:
        sys.modules[module] = None
main = built.entry_points["harken-edge"].load()
assert sys.modules["ml_core"].__file__.startswith(str(built.locate_file("harken_edge")))
main()
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT / "edge")).build(directory=str(folder), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return folder / "site"


@pytest.fixture
def start(installed, tmp_path):
    started = []

    def start(*args, **env):
        env = os.environ | env | {"PYTHONPATH": f"{ROOT}:{installed}"}
        command = [sys.executable, "-c", GUARDED, "--machine=fan-1", "--state=state", *args]
        started.append(
            subprocess.Popen(command, env=env, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_it_owns_no_file_of_the_server_s(installed):
    assert {path.name.split("-")[0] for path in installed.iterdir()} == {"harken_edge"}


def test_it_names_a_fault_by_its_graph(
    start, live_server, machine, teach, work, people, tmp_path, monkeypatch
):

    monkeypatch.setattr(Classifier, "PRESET", replace(Classifier.PRESET, min_steps=30, epochs=1))
    teach(sounds.healthy, range(12), "normal")
    teach(sounds.faulty, range(3), sounds.FAULT)
    work(skip=[EXPLAIN])
    run = runs.start("sound", [machine], by=people["admin"])
    work(skip=[EXPLAIN])
    run.refresh_from_db()
    with transaction.atomic():
        deployments.deploy(run.version, [machine])
    exports.of(machine.deployments.get())
    work(skip=[EXPLAIN])
    server, token = f"--server={live_server.url}", keys.issue("a", [machine], by=people["admin"])[1]

    (path,) = sounds.write(tmp_path / "watch", sounds.faulty, [99])
    refused = start(server, "--watch=watch", "--token=wrong")
    assert (refused.wait(60), len(refused.stderr.readlines())) == (1, 1)

    agent = start(server, "--watch=watch", HARKEN_TOKEN=token)
    fed = machine.captures.filter(source="feed").with_file()
    capture = until(lambda: agent.poll() is None and fed.first(), 60)
    (expected,) = versions.live(machine, "sound").model.predict("fan-1", path)
    assert capture.faults == [sounds.FAULT]
    assert capture.score == pytest.approx(expected.score, abs=1e-5)
    assert Agent.objects.get().version == run.version
    agent.terminate()
    assert agent.wait(10) == 0
    assert token not in agent.stderr.read()
