"""A real `harken serve` on the tiles: what a camera and an admin wait for, and what it holds."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.photos import tiles
from benchmarks.timing import seconds
from tests.live.installation import Installation, send, until

GOOD, FAULTY, POSTED = 910, 90, 40
UNFINISHED = ("queued", "running")


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        harken = Installation(Path(folder))
        harken.start()
        try:
            figures = _measure(harken, tiles.load(data.resolve()))
        finally:
            harken.stop()
    report.table("Photos on the server", ["", "measured"], figures.items())


def _measure(harken: Installation, photos: Any) -> dict[str, str]:
    paths = np.array([example.source for example in photos.examples])
    good, faulty = paths[~photos.faulty], paths[photos.faulty]
    api = harken.api("admin")

    def bring(label: str, files: np.ndarray) -> None:
        (place := harken.folder / "examples" / "tiles" / label).mkdir(parents=True, exist_ok=True)
        for file in files:
            (place / f"{file.parent.name}-{file.name}").symlink_to(file)
        harken.run("import", place.parents[1])
        until(lambda: api.get("model-versions/").json()["count"], seconds=900)
        until(lambda: not api.get("captures/?status=queued").json()["count"], seconds=900)

    def retrain() -> None:
        id = api.post("training-runs/", json={"kind": "photo"}).json()["id"]
        until(lambda: api.get(f"training-runs/{id}/").json()["status"] not in UNFINISHED, 900)
        if (run := api.get(f"training-runs/{id}/").json())["status"] != "done":
            raise RuntimeError(run["message"])

    def judge(file: Path) -> None:
        id = send(api, "tiles", file.read_bytes())
        while not api.get(f"captures/{id}/").json()["verdict"]:
            time.sleep(0.01)

    bring("normal", good[:GOOD])
    bring("defect", faulty[::4][: FAULTY - 1])
    retrain()  # which caches the defects' features
    bring("defect", faulty[1:2])
    figures = {"retraining on 1,000 cached photos, with the gate": f"{seconds(retrain):.0f} s"}
    newest = api.get("model-versions/").json()["results"][0]["id"]
    api.post(f"model-versions/{newest}/promote/", json={"reason": "Measured."}).raise_for_status()
    taken_s = [seconds(lambda file=file: judge(file)) for file in faulty[2::4][:POSTED]]
    figures[f"upload to verdict, p50 and p95 of {POSTED}"] = "{:.2f} s, {:.2f} s".format(
        *np.percentile(taken_s, [50, 95])
    )
    until(lambda: api.get("alarms/").json()["results"][0]["explanation"])
    largest = max(process.memory_info().rss for process in harken.children())
    return figures | {"the largest worker afterwards, resident": f"{largest / 1e9:.2f} GB"}
