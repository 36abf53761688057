"""How soon the next alarm is on screen after a key confirms one, on simulated machines."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import report
from ml_core.sound import simulator
from tests import sounds
from tests.live import alarming
from tests.live.installation import Installation, chromium

MACHINES, ROUNDS = 4, 5
CLIP_S = 10.0
READING_MS = 1200  # spent on each alarm before it is answered
# In the page, so that the driver's own delay is left out. Each time is taken after a paint.
STOPWATCH = """() => {
  const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const next = (type) => new Promise((done) => document.addEventListener(type, done, {once: true}));
  const shown = (type) => next(type).then(painted).then(() => performance.now());
  window.lap = Promise.all([next("keydown"), shown("live:replaced"), shown("plots:drawn")])
    .then(([key, ...times]) => times.map((time) => time - key.timeStamp));
}"""
OPENING = """addEventListener("plots:drawn", () => requestAnimationFrame(() => setTimeout(() => {
  const [paint] = performance.getEntriesByName("first-contentful-paint");
  window.opened ??= [paint.startTime, performance.now()];
})))"""


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        harken = Installation(Path(folder))
        harken.start()
        try:
            api = harken.api("admin")
            raise_alarms(harken, api)
            measure(harken, api)
        finally:
            harken.stop()


def raise_alarms(harken: Installation, api: Any) -> None:
    def clip(seed: int, fault: str | None = None) -> bytes:
        return sounds.wav(simulator.simulate("fan", 1, seed, fault, CLIP_S))

    def names(stem: str) -> list[str]:
        return [f"{stem}-{number}" for number in range(MACHINES)]

    alarming.by_sound(harken, api, names("fan"), clip, lambda seed: clip(seed, sounds.FAULT))
    alarming.by_readings(harken, api, names("pump"))
    alarming.by_photos(harken, api, names("station"))


def measure(harken: Installation, api: Any) -> None:
    rows = []
    with chromium() as browser:
        for kind in ("sound", "sensors", "photo"):
            page = harken.sign_in(browser, "admin")
            page.add_init_script(OPENING)
            rounds = [_round(page, api, kind) for _ in range(ROUNDS)]
            steps = {
                "the first alarm, in a new browser": [rounds[0][0]],
                "the first alarm, later": [opened for opened, *_laps in rounds[1:]],
                "the next alarm": [lap for _opened, *laps in rounds for lap in laps],
            }
            for step, times in steps.items():
                spreads = np.percentile(times, [50, 95], axis=0).T
                rows.append(
                    [kind, step, len(times), *("{:.0f}, {:.0f}".format(*s) for s in spreads)]
                )
            page.context.close()
    header = ["kind", "from a key to", "times", "its headline", "its pictures too"]
    report.table("Milliseconds, p50 and p95", header, rows)


def _round(page: Any, api: Any, kind: str) -> list[list[float]]:
    """Goes down the queue, and then takes its answers back, which fills the queue again."""
    page.goto(f"/alarms/?kind={kind}")
    page.keyboard.press("n")
    times = [page.wait_for_function("() => window.opened").json_value()]
    for _ in range(MACHINES - 1):
        page.wait_for_timeout(READING_MS)
        page.evaluate(STOPWATCH)
        page.keyboard.press("c")
        times.append(page.evaluate("() => window.lap"))
    for review in api.get("reviews/", params={"state": "accepted"}).json()["results"]:
        api.post(f"reviews/{review['id']}/take-back/", json={}).raise_for_status()
    return times
