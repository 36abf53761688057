"""The edge agent's own way from file to verdict, against the published recipe; and big folders."""

import os
import sys
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import psutil

from benchmarks import report
from benchmarks.edge.agent import EDGE
from benchmarks.sound import clips, speed
from ml_core import model
from ml_core.examples import Example
from ml_core.sound import exported, graph
from ml_core.sound.model import SoundModel

sys.path.append(str(EDGE))
from harken_edge import folder
from harken_edge.judge import Judge

FILES = (1000, 200_000)


def run(data: Path) -> None:
    examples = clips.mimii(data)
    with TemporaryDirectory() as scratch:
        rows = [[f"{count:,}", *_upkeep(count, Path(mkdtemp(dir=scratch)))] for count in FILES]
        header = ["files", "listing again, s", "finding a new file, ms", "more resident MB"]
        report.table("A folder whose files have all been taken", header, rows)
        contenders = {
            f"agent, {name}": _agent(model.fit(training, device="cpu"), Path(scratch))
            for name, training in (("baseline", clips.healthy(examples)), ("classifier", examples))
        }
        speed.race("File to verdict in the agent, one thread", examples, contenders)


def _agent(fitted: SoundModel, scratch: Path) -> Callable[[Example], object]:
    detector, judges = fitted.detector, {}
    shared = graph.export(detector) if fitted.faults else b""
    for machine in fitted.machines:
        content = exported.dumps(detector, machine, shared)
        live = {"version": 1, "pricing": 1, "costs": {}, "sha256": sha256(content).hexdigest()}
        judges[machine] = Judge(scratch / "models", {live["sha256"]: content}.__getitem__)
        judges[machine].follow({"code": exported.fingerprint(), "live": live})

    def verdict(example: Example) -> None:
        path = example.source
        (clip,) = folder.clips_of(path, path.name, path.stat(), folder.head_of(path))
        assert judges[example.machine].verdict(clip)

    return verdict


def _upkeep(count: int, scratch: Path) -> list[str]:
    """In processor time."""
    (watch := scratch / "watch").mkdir()
    for number in range(count):
        os.close(os.open(f"{watch}/{number}.wav", os.O_CREAT))
    before = psutil.Process().memory_info().rss
    watched = folder.Folder(watch, scratch)
    while not watched.look():
        pass
    while entry := watched.ledger.next():
        watched.ledger.put_off(entry, None)

    start = time.process_time()
    for _page in watched.survey():
        pass
    listing_s = time.process_time() - start
    (watch / "new.wav").touch()
    start = time.process_time()
    while not watched.look():
        time.sleep(0.2)
    finding_s = time.process_time() - start
    watched.changes.observer.stop()
    more_mb = (psutil.Process().memory_info().rss - before) / 1e6
    return [f"{listing_s:.2f}", f"{1000 * finding_s:.0f}", f"{more_mb:.0f}"]
