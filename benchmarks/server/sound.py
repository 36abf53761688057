"""A real `harken serve` on real clips: how soon an alarm is on screen, and what it all costs."""

import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks import report
from benchmarks.timing import seconds
from harken.demo import cast
from ml_core.results import Kind
from tests.live.installation import Installation, chromium, send, until

ROUNDS = 3  # of one alarm on each machine
BURST = 500


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        harken = Installation(Path(folder))
        figures = {"first start, until `/healthz` is 200": f"{seconds(harken.start):.1f} s"}
        try:
            figures |= _measure(harken, (data / "mimii").resolve())
        finally:
            harken.stop()
    report.table("The server", ["", "measured"], figures.items())


def _measure(harken: Installation, examples: Path) -> dict[str, str]:
    api = harken.api("admin")

    def count(path: str) -> int:
        return api.get(path).json()["count"]

    def commission() -> None:
        harken.run("import", examples)
        until(lambda: count("model-versions/"))

    def retrain() -> None:
        id = api.post("training-runs/", json={"kind": "sound"}).json()["id"]
        until(lambda: api.get(f"training-runs/{id}/").json()["model_version"], seconds=900)

    figures = {"`harken import`, until its baselines are live": f"{seconds(commission):.1f} s"}
    until(lambda: not count("captures/?status=queued"))
    figures |= _latencies(harken, api, examples)
    figures["retraining on all of it, with the gate"] = f"{seconds(retrain):.0f} s"

    player = cast.of(examples, Kind.SOUND)[0]
    clip = player.healthy[0].source.read_bytes()

    def burst() -> None:
        for number in range(BURST):
            send(api, player.name, clip, recorded_at=f"2024-01-01T00:00:00.{number:06}Z")
        until(lambda: not count("captures/?status=queued"))

    figures["clips accepted and scored, from one sender"] = f"{BURST / seconds(burst):.0f} a second"

    processes = [psutil.Process(harken.process.pid), *harken.children()]
    time.sleep(5)
    busy_s = -sum(sum(p.cpu_times()[:2]) for p in processes)
    time.sleep(10)
    busy_s += sum(sum(p.cpu_times()[:2]) for p in processes)
    figures["idle processor time"] = f"{busy_s / 10:.0%} of one core"
    resident = sum(p.memory_info().rss for p in processes)
    figures["idle memory, the sum of resident sets"] = f"{resident / 1e9:.2f} GB"
    return figures


def _latencies(harken: Installation, api: Any, examples: Path) -> dict[str, str]:
    """From the start of the upload that completes an on-delay, as someone who taps at once."""
    to_alarm, to_heatmap = [], []
    with chromium() as browser:
        page = harken.sign_in(browser, "admin")
        for _round in range(ROUNDS):
            for player in cast.of(examples, Kind.SOUND):
                stored = api.get("captures/", params={"machine": player.name}).json()["results"]
                worst = max(
                    (c for c in stored if c["source"] == "example"), key=lambda c: c["score"]
                )
                clip = (examples / worst["name"]).read_bytes()
                page.goto("/")
                page.wait_for_selector("body[data-connected]")
                send(api, player.name, clip, recorded_at=_now())
                time.sleep(0.5)

                started = time.perf_counter()
                send(api, player.name, clip, recorded_at=_now())
                page.wait_for_function("() => document.querySelector('.alarms a')")
                to_alarm.append(time.perf_counter() - started)
                page.locator(".alarms a").click()
                page.wait_for_function("() => document.querySelector('[data-plot=heatmap] image')")
                to_heatmap.append(time.perf_counter() - started)

                alarm = api.get("alarms/").json()["results"][0]["id"]
                api.post(f"alarms/{alarm}/close/", json={"note": "Measured."})
    return {
        f"upload to {name} on screen, p50 and p95 of {len(times)}": "{:.2f} s, {:.2f} s".format(
            *np.percentile(times, [50, 95])
        )
        for name, times in (("alarm", to_alarm), ("heatmap", to_heatmap))
    }


def _now() -> str:
    return datetime.now(UTC).isoformat()
