"""Each fault strikes, and returns once its cause is gone. From there on Harken is on its own."""

import fcntl
import hashlib
import signal
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import redis

from benchmarks.drills import plant, rigs
from benchmarks.drills.loads import PATIENCE_S, Fault, Load, seeds
from benchmarks.drills.rigs import Rig
from ml_core.storage import WEIGHTS
from tests import sounds
from tests.live.installation import until

OUTAGE_S = 20
LONG_OUTAGE_S = 45  # which outlasts every lease on a job


def kill(role: str, rig: Rig, load: Load) -> None:
    rig.harken.child(role).kill()


def kill_mid_job(queue: str, rig: Rig, load: Load) -> None:
    """It is frozen for each look, so a job that it is seen to hold is one that it dies with."""
    worker, end = rig.harken.child(queue), time.monotonic() + PATIENCE_S
    held = "select 1 from plant_job where status = 'running' and worker like ?"
    while time.monotonic() < end:
        worker.suspend()
        if rig.harken.ask(held, f"{worker.pid}@%"):
            return worker.kill()
        worker.resume()
        time.sleep(0.02)
    raise TimeoutError(f"the {queue} worker was never seen with a job")


def kill_mid_training(rig: Rig, load: Load) -> None:
    run = _start_training(rig)
    until(lambda: rig.api.get(run).json()["status"] == "running", PATIENCE_S)
    kill_mid_job("train", rig, load)
    _await_training(load, run)


def kill_mid_message(rig: Rig, load: Load) -> None:
    rig.receiver.gate.clear()
    until(rig.receiver.stalled.is_set, PATIENCE_S)
    kill("chores", rig, load)
    rig.receiver.stalled.clear()
    rig.receiver.gate.set()


def kill_everything(rig: Rig, load: Load) -> None:
    kill_mid_job("score", rig, load)
    rig.kill_everything()
    if rig.postgres and rig.redis:
        rig.redis.stop(signal.SIGKILL)
        backends = psutil.Process(rig.postgres.process.pid).children()
        rig.postgres.stop(signal.SIGKILL)
        for backend in backends:
            with suppress(psutil.NoSuchProcess):
                backend.kill()
        time.sleep(1)
        rig.postgres.start()
        rig.redis.start()
    load.pool.submit(rig.harken.start)  # as systemd would; it counts towards the recovery


def stop_redis(rig: Rig, load: Load) -> None:
    rig.redis.stop(signal.SIGKILL)
    time.sleep(OUTAGE_S)
    rig.redis.start()


def empty_redis(rig: Rig, load: Load) -> None:
    """Under workers that stay connected, and so have no cause to set anything up again."""
    with redis.Redis.from_url(rig.redis.url()) as client:
        for _ in range(50):
            client.flushall()
            time.sleep(0.1)


def stop_postgres(how: int, seconds: float, rig: Rig, load: Load) -> None:
    rig.postgres.stop(how)
    time.sleep(seconds)
    rig.postgres.start()


def fill_disk(rig: Rig, load: Load) -> None:
    rigs.keep_full(rig.home, LONG_OUTAGE_S)


def fill_database_disk(rig: Rig, load: Load) -> None:
    rigs.keep_full(rig.postgres.folder.parent, LONG_OUTAGE_S)
    if rig.postgres.process.poll() is not None:  # with no room for its log it ends itself
        rig.postgres.start()


def damage_and_repair(rig: Rig, load: Load) -> None:
    """One bit of every model. A worker reads a model once, so the scoring one is restarted."""
    files = list(rig.home.glob(f"models/*/{WEIGHTS}"))
    _flip(*files)
    kill("score", rig, load)
    _await_complaint(load, plant.FANS[0], plant.PUMPS[0])
    _flip(*files)


def damage_and_roll_back(rig: Rig, load: Load) -> None:
    version = _await_training(load, _start_training(rig))
    [(folder,)] = rig.harken.ask(
        "select folder_name from detection_modelversion where id = ?", version
    )
    _flip(rig.home / "models" / folder / WEIGHTS)
    rig.api.post(
        f"model-versions/{version}/promote/", json={"reason": "A drill"}
    ).raise_for_status()
    _await_complaint(load, plant.FANS[0])
    rig.api.post(f"model-versions/{version}/roll-back/").raise_for_status()


def poison(rig: Rig, load: Load) -> None:
    """Whenever the worker opens one clip's file, it is held there and killed."""
    digest = hashlib.sha256(clip := sounds.healthy(next(seeds))).hexdigest()
    (path := rig.home / "captures" / digest[:2] / digest).parent.mkdir(exist_ok=True)
    path.write_bytes(clip)
    signal.signal(signal.SIGIO, signal.SIG_IGN)  # by which Linux says that the file is wanted
    kill("score", rig, load)  # so that the clip is taken in a batch, among the innocent
    with path.open("rb") as file:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        load.ledger.doomed.add(id := load.send(plant.FANS[1], clip))

        def given_up() -> str:
            time.sleep(0.4)
            if fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK:
                (worker := rig.harken.child("score")).kill()
                psutil.wait_procs([worker], 30)
                for lease in (fcntl.F_UNLCK, fcntl.F_WRLCK):
                    fcntl.fcntl(file, fcntl.F_SETLEASE, lease)
            return load.get(f"captures/{id}/")["error"]

        if "worker stopped" not in (why := until(given_up, 2 * PATIENCE_S)):
            raise RuntimeError(f"the clip was given up without a crash: {why}")


def sabotage(rig: Rig, load: Load) -> None:
    """Real loss, behind Harken's back. A drill that reports nothing amiss here is worthless."""
    until(lambda: load.ledger.reviewed and rig.receiver.got, PATIENCE_S)
    rig.call(_destroy, min(load.ledger.clips))
    rig.receiver.got.append(rig.receiver.got[0])


def _destroy(capture_id: int) -> None:
    from feedback.models import Label
    from plant.models import Block, Capture

    (capture := Capture.objects.get(id=capture_id)).path.unlink()
    capture.predictions.all().delete()
    Block.objects.latest("id").delete()
    Label.objects.exclude(review=None).update(review=None)


def _flip(*files: Path) -> None:
    for file in files:
        content = bytearray(file.read_bytes())
        content[-1] ^= 1
        file.write_bytes(content)


def _await_complaint(load: Load, *machines: str) -> None:
    """People are shown that the machines are unwatched, and why."""

    def shown() -> bool:
        time.sleep(1)
        active = [alarm for alarm in load.get("alarms/")["results"] if not alarm["ended_at"]]
        unwatched = {a["machine"] for a in active if "could not be scored" in a["problem"]}
        failed = load.get("captures/", status="failed")["results"]
        return unwatched >= set(machines) and any("damaged" in each["error"] for each in failed)

    until(shown, PATIENCE_S)


def _start_training(rig: Rig) -> str:
    body = {"kind": "sound", "machines": plant.FANS[:1], "seed": next(seeds)}
    run = rig.api.post("training-runs/", json=body).raise_for_status().json()
    return f"training-runs/{run['id']}/"


def _await_training(load: Load, path: str) -> int:
    while (run := load.get(path))["status"] in ("queued", "running"):
        time.sleep(1)
    if run["status"] != "done":
        raise RuntimeError(f"the run is {run['status']}: {run['message']}")
    return run["model_version"]


FAULTS: dict[str, Fault] = {
    "web": partial(kill, "web"),
    "score": partial(kill_mid_job, "score"),
    "explain": partial(kill_mid_job, "explain"),
    "train": kill_mid_training,
    "chores": kill_mid_message,
    "scheduler": partial(kill, "scheduler"),
    "everything": kill_everything,
    "redis-stopped": stop_redis,
    "redis-emptied": empty_redis,
    "postgres-restarted": partial(stop_postgres, signal.SIGINT, 1),
    "postgres-crashed": partial(stop_postgres, signal.SIGQUIT, LONG_OUTAGE_S),
    "disk": fill_disk,
    "postgres-disk": fill_database_disk,
    "model-repaired": damage_and_repair,
    "model-rolled-back": damage_and_roll_back,
    "poison": poison,
}
OF_PRODUCTION = {name for name in FAULTS if name.startswith(("redis", "postgres"))}
