"""A real `harken serve` on 42 simulated channels: a verdict's delay, and a month's plot."""

import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import report
from benchmarks.readings import exports
from benchmarks.timing import seconds
from tests.live.installation import Installation, chromium, until
from tests.readings import records

MONTH_S = 30 * 86_400
VERDICTS, BURST_ROWS = 30, 1000


def run(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        harken = Installation(Path(folder))
        harken.start()
        try:
            figures = _measure(harken)
        finally:
            harken.stop()
    report.table("Readings on the server", ["", "measured"], figures.items())


def _measure(harken: Installation) -> dict[str, str]:
    api = harken.api("admin")
    now_s = int(time.time()) // 10 * 10 - 3600
    day = exports.write(harken.folder / "pump/normal/day.csv", now_s - MONTH_S - 86_400, 86_400)
    month = exports.write(harken.folder / "month.csv", now_s - MONTH_S, MONTH_S)

    def judged_to(time_s: float) -> bool:
        newest = api.get("predictions/?page_size=1").json()["results"]
        return bool(newest) and datetime.fromisoformat(newest[0]["end"]).timestamp() >= time_s

    def commission() -> None:
        harken.run("import", day.parents[1])
        until(lambda: api.get("model-versions/").json()["count"], seconds=600)

    def send(start_s: int, count: int) -> None:
        for row in records(exports.rows(start_s, count)):
            api.post("readings/", json={"machine": "pump", "rows": [row]}).raise_for_status()

    def judge(end_s: int) -> None:
        while not judged_to(end_s):
            time.sleep(0.02)

    figures = {"a day's import to a live baseline": f"{seconds(commission):.1f} s"}
    delays = []
    until(lambda: judged_to(now_s - MONTH_S - 1))
    for start_s in range(now_s, now_s + 10 * VERDICTS, 10):
        send(start_s, 9)
        time.sleep(0.3)
        delays.append(seconds(send, start_s + 9, 1) + seconds(judge, start_s + 9))
    spread = "{:.2f} s, {:.2f} s".format(*np.percentile(delays, [50, 95]))
    figures[f"last reading to verdict, p50 and p95 of {VERDICTS}"] = spread

    start_s = now_s + 10 * VERDICTS
    burst_s = seconds(send, start_s, BURST_ROWS) + seconds(judge, start_s + BURST_ROWS - 1)
    figures["requests of one row, from one sender"] = f"{BURST_ROWS / burst_s:.0f} a second"

    def score_month() -> None:
        harken.run("import", month, "--machine", "pump")
        while api.get("predictions/?page_size=1").json()["count"] < (MONTH_S + 86_400) / 10:
            time.sleep(3)

    figures["a month imported and scored"] = f"{seconds(score_month):.0f} s"
    until(lambda: not list((harken.folder / "home/broker").glob("*.msg")), seconds=600)
    return figures | _plots(harken)


def _plots(harken: Installation) -> dict[str, str]:
    def show(page: Any, last_s: int) -> None:
        page.goto(f"/machines/1/?last={last_s}", wait_until="commit")
        page.wait_for_function("() => document.querySelector('.scatterlayer .js-line')")

    figures = {}
    with chromium() as browser:
        page = harken.sign_in(browser, "admin")
        for name, last_s in (("hour", 3600), ("day", 86_400), ("month", 31 * 86_400)):
            url = f"/machines/1/timeline.json?last={last_s}"
            served = np.median([seconds(page.request.get, url) for _run in range(5)])
            drawn = np.median([seconds(show, page, last_s) for _run in range(5)])
            figures[f"plot of one {name}: served, and on screen"] = f"{served:.2f} s, {drawn:.2f} s"
    return figures
