"""An installation's life: its start, imports, training, exports, a restart and a restore."""

from datetime import UTC, datetime
from typing import Any

from benchmarks.commands import inputs
from benchmarks.commands.inputs import Inputs
from benchmarks.commands.stopwatch import Stopwatch, Taken
from benchmarks.readings import exports
from ml_core.results import Kind
from tests.live.installation import send, until
from tests.readings import records

PATIENCE_S = 1800
LIVE_ROWS = 60
WAITING = "select count(*) from plant_job where status != 'failed'"


def measure(watch: Stopwatch, made: dict[Kind, Inputs], times: int) -> dict[str, Taken]:
    harken = watch.harken
    with watch.step("`serve`, first start"):
        harken.start()
    try:
        watch.command("adduser", "admin", "--role", "admin")
        watch.command("token", "admin")
        api = harken.client("admin")
        for kind, given in made.items():
            _commission(watch, api, kind, given)
        log = inputs.log(harken.folder / "log.csv", times)
        watch.command("import-log", log, "--code", "E*=stop", "--before", "0.01", "--preview")
        watch.command("doctor")
        watch.command("backup", "backup.tar")
        harken.stop()
        with watch.step("`serve`, with all three kinds live"):
            harken.start()
        for kind, given in made.items():
            _first_alarm(watch, api, kind, given)
    finally:
        harken.stop()
    harken.env["HARKEN_HOME"] += "-restored"
    watch.command("restore", "backup.tar")
    return watch.taken


def _commission(watch: Stopwatch, api: Any, kind: Kind, given: Inputs) -> None:
    def newest() -> dict | None:
        found = api.get("model-versions/").json()["results"]
        return found[0] if found and found[0]["kind"] == kind else None

    def settle() -> None:
        until(lambda: not watch.harken.ask(WAITING)[0][0], PATIENCE_S)

    watch.command("import", given.healthy, of=kind)
    with watch.step(f"from there to a live baseline, {kind}"):
        until(newest, PATIENCE_S)
    watch.harken.run("import", given.labelled)
    settle()
    with watch.step(f"retraining with the gate, {kind}"):
        run = api.post("training-runs/", json={"kind": kind}).json()["id"]
        version = until(
            lambda: api.get(f"training-runs/{run}/").json()["model_version"], PATIENCE_S
        )
    api.post(f"model-versions/{version}/promote/", json={"reason": "Timed."}).raise_for_status()
    settle()
    watch.command("export-labels", "--kind", kind, "--out", f"{kind}-labels", of=kind)
    watch.command("export-version", str(version), "--out", f"{kind}-version", of=kind)
    watch.command("import-version", f"{kind}-classifier", of=kind)
    settle()


def _first_alarm(watch: Stopwatch, api: Any, kind: Kind, given: Inputs) -> None:
    def alarm() -> dict:
        return next(iter(api.get("alarms/", params={"machine": kind}).json()["results"]), {})

    now_s = int(datetime.now(UTC).timestamp())
    rows = records(exports.rows(now_s - LIVE_ROWS, LIVE_ROWS, "imbalance"))
    with watch.step(f"the first alarm after that, {kind}"):
        if kind == Kind.SENSORS:
            api.post("readings/", json={"machine": kind, "rows": rows}).raise_for_status()
        else:
            for file in given.unseen:
                send(api, kind, file.read_bytes())
        until(alarm)
    with watch.step(f"and then its heatmap, {kind}"):
        until(lambda: alarm()["explanation"])
