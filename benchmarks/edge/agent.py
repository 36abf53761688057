"""The edge agent, freshly installed, against a real server: its verdicts, size and traffic."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import soundfile
import soxr

from benchmarks import report
from benchmarks.edge.wire import Wire
from benchmarks.sound import clips
from ml_core.examples import Example
from ml_core.sound.reading import RATE_HZ, WINDOW_SECONDS, read
from tests.live.installation import Installation, send, until

EDGE = Path(__file__).parents[2] / "edge"
PACED_CLIPS = 90  # a quarter of an hour
HEALTHY = "healthy slider"


@dataclass(frozen=True)
class Bench:
    folder: Path
    harken: Installation
    api: httpx.Client

    def new(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def count(self, path: str, **filters: str) -> int:
        return self.api.get(path, params=filters).json()["count"]

    def newest(self, path: str, machine: str) -> list[dict[str, Any]]:
        return self.api.get(path, params={"machine": machine}).json()["results"]

    @contextmanager
    def agent(self, machine: str, watch: Path, state: Path, url: str = "") -> Iterator[int]:
        """Its process's id. Nothing of this environment reaches it."""
        token = self.api.headers["Authorization"].split()[1]
        command = [self.folder / "venv/bin/harken-edge", "--server", url or self.harken.url]
        command += ["--machine", machine, "--watch", watch, "--state", state]
        with (
            (self.folder / "agents.log").open("a") as log,
            subprocess.Popen(command, env={"HARKEN_TOKEN": token}, stderr=log) as process,
        ):
            try:
                yield process.pid
            finally:
                process.terminate()

    def judge(self, machine: str, watch: Path, count: int) -> float:
        """Have an agent take so many clips from a folder, and give its peak resident MB."""
        count += self.count("captures/", machine=machine, status="scored")
        with self.agent(machine, watch, self.new()) as pid:
            until(lambda: self.count("captures/", machine=machine, status="scored") == count, 600)
            peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        return int(peak[0]) * 1024 / 1e6


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, data = Path(name), data.resolve()
        installed_mb = _install(folder / "venv")
        (harken := Installation(folder)).start()
        try:
            bench = Bench(folder, harken, harken.api("admin"))
            examples = clips.mimii(data)
            harken.run("import", data / "mimii")
            until(lambda: not bench.count("captures/", status="queued"), 900)
            rows = [["baselines", *_agreement(bench, examples)]]
            _retrain(bench)
            rows += [["classifier", *_agreement(bench, examples)]]
            header = ["version", "clips", "same verdict", "worst score gap", "peak resident MB"]
            report.table("The agent against the server, on the MIMII sample", header, rows)
            sizes = {
                "installed, the whole environment": f"{installed_mb:.0f}",
                "peak resident, on an hour of 48 kHz stereo": f"{_long(bench, examples):.0f}",
            }
            report.table("The agent's size", ["", "MB"], sizes.items())
            _traffic(bench, data)
        finally:
            harken.stop()


def _install(venv: Path) -> float:
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    subprocess.run([venv / "bin/python", "-I", "-m", "pip", "install", "-q", EDGE], check=True)
    return sum(path.lstat().st_blocks for path in venv.rglob("*")) * 512 / 1e6


def _retrain(bench: Bench) -> None:
    api = bench.api
    id = api.post("training-runs/", json={"kind": "sound"}).json()["id"]
    version = until(lambda: api.get(f"training-runs/{id}/").json()["model_version"], 1800)
    api.post(f"model-versions/{version}/promote/", json={"reason": "Measured."}).raise_for_status()


def _agreement(bench: Bench, examples: list[Example]) -> list[object]:
    """Each clip is judged by an agent, and then sent to the server to be judged there."""
    pairs, peaks_mb = [], []
    for machine in sorted({example.machine for example in examples}):
        files, watch = [e.source for e in examples if e.machine == machine], bench.new()
        for number, file in enumerate(files):
            shutil.copyfile(file, watch / f"{number}.flac")
        peaks_mb.append(bench.judge(machine, watch, len(files)))
        judged = bench.newest("captures/", machine)[: len(files)]
        ours = {each["name"]: each for each in judged}
        for number, file in enumerate(files):
            at = f"2024-01-01T00:00:00.{ours[f'{number}.flac']['id']:06}Z"
            id = send(bench.api, machine, file.read_bytes(), recorded_at=at)
            pairs.append((ours[f"{number}.flac"], id))
    until(lambda: not bench.count("captures/", status="queued"), 600)
    both = [(ours, bench.api.get(f"captures/{id}/").json()) for ours, id in pairs]
    # Had an agent sent its sounds to be judged, the server would be compared with itself.
    assert sum(c["has_file"] and c["verdict"] == "normal" for c, _ in both) <= len(peaks_mb)
    same = sum(all(a[key] == b[key] for key in ("verdict", "faults")) for a, b in both)
    gap = max(abs(a["score"] - b["score"]) for a, b in both)
    return [len(both), same, f"{gap:.0e}", f"{max(peaks_mb):.0f}"]


def _long(bench: Bench, examples: list[Example]) -> float:
    clip, watch = soxr.resample(read(examples[0].source), RATE_HZ, 48_000), bench.new()
    with soundfile.SoundFile(watch / "hour.wav", "w", 48_000, channels=2) as file:
        for _window in range(windows := 3600 // WINDOW_SECONDS):
            file.write(np.column_stack([clip, clip]))
    return bench.judge(examples[0].machine, watch, windows)


def _traffic(bench: Bench, data: Path) -> None:
    """Healthy clips that the baseline has not met, at a recorder's pace, from a first start."""
    training, unseen, _faulty = clips.slider(data)
    (taught := bench.new() / "normal").mkdir()
    for example in training:
        shutil.copy(example.source, taught)
    bench.harken.run("import", taught.parent, "--machine", HEALTHY)
    until(lambda: not bench.count("captures/", status="queued"), 600)
    sounds = [read(unseen[n % len(unseen)].source) for n in range(PACED_CLIPS)]

    watch, state, first, wire = bench.new(), bench.new(), *(Wire(bench.harken.port) for _ in "12")
    with bench.agent(HEALTHY, watch, state, first.url):
        until(lambda: any(state.glob("models/*")))
    with bench.agent(HEALTHY, watch, state, wire.url):
        for number, sound in enumerate(sounds):
            soundfile.write(watch / f"{number}.wav", sound, RATE_HZ)
            time.sleep(WINDOW_SECONDS)
    assert bench.count("predictions/", machine=HEALTHY) == PACED_CLIPS
    flagged = bench.count("predictions/", machine=HEALTHY, verdict="unknown")

    plain = {format: _every_clip(bench, sounds, format) for format in ("WAV", "FLAC")}
    steady = wire.total()
    totals = {
        **{f"every clip as {format}": total for format, total in plain.items()},
        "the agent": steady,
        "the agent, with its model's download": steady + first.total(),
    }
    rows = [
        [name, f"{total / 1e6:.2f}", *(f"{1 - total / of:.1%}" for of in plain.values())]
        if "agent" in name
        else [name, f"{total / 1e6:.2f}", "", ""]
        for name, total in totals.items()
    ]
    title = f"On the wire, for {PACED_CLIPS} healthy clips, of which {flagged} were flagged"
    report.table(title, ["", "MB", "less than WAV", "less than FLAC"], rows)


def _every_clip(bench: Bench, sounds: list[np.ndarray], format: str) -> int:
    wire, file = Wire(bench.harken.port), bench.new() / "clip"
    with httpx.Client(base_url=f"{wire.url}/api/v1/", headers=bench.api.headers) as api:
        for sound in sounds:
            soundfile.write(file, sound, RATE_HZ, format=format)
            send(api, HEALTHY, file.read_bytes())
    return wire.total()
