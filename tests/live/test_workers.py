"""Workers that are started apart from the server, on PostgreSQL and Redis."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from tests import sounds
from tests.live.installation import send, until

pytestmark = pytest.mark.production
NAMES = ("fan-1", "fan-2", "fan-3")


@pytest.fixture(scope="module")
def harken(installation):
    harken = installation
    with harken.log.open("a") as log:  # both find an empty database
        command = [*harken.command, "worker", "--queues", "score,score"]
        apart = subprocess.Popen(command, env=harken.env, cwd=harken.folder, stderr=log)
    try:
        harken.start("serve", "--queues", "explain,train,chores")
        yield harken
        harken.stop()
    finally:
        apart.send_signal(signal.SIGINT)
        assert apart.wait(30) == 0
    assert "Traceback" not in harken.log.read_text(), harken.log.read_text()


@pytest.fixture(scope="module")
def api(harken):
    api = harken.api("admin")
    for name in NAMES:
        sounds.write(harken.folder / "clips" / name / "normal", sounds.healthy, range(10))
    harken.run("import", "clips")
    until(lambda: {m["state"] for m in api.get("machines/").json()["results"]} == {"normal"})
    until(lambda: len(harken.ask("select 1 from plant_worker where queues like '%score%'")) == 2)
    return api


@pytest.fixture
def socket(harken, api):
    token = {"Authorization": api.headers["Authorization"]}
    with connect(f"ws://127.0.0.1:{harken.port}/ws/events/", additional_headers=token) as socket:
        socket.recv(30)
        yield socket


def hear_of(socket, captures):
    waiting = set(captures)

    def all_heard():
        news = json.loads(socket.recv(30))["events"]
        waiting.difference_update(event["id"] for event in news if event["topic"] == "capture")
        return not waiting

    until(all_heard)


def test_they_score_each_clip_once_and_raise_one_alarm_for_each_machine(api, socket):
    before = api.get("predictions/").json()["count"]
    clips = [(name, sounds.faulty(seed)) for seed in range(100, 112) for name in NAMES]
    with ThreadPoolExecutor(6) as pool:
        ids = list(pool.map(lambda clip: send(api, *clip), clips))
    hear_of(socket, ids)
    until(lambda: all(api.get(f"captures/{id}/").json()["verdict"] for id in ids))
    assert api.get("predictions/").json()["count"] == before + len(ids)
    assert sorted(each["machine"] for each in api.get("alarms/").json()["results"]) == [*NAMES]


def test_open_pages_stay_current_while_redis_is_down(api, socket, redis):
    alarm = api.get("alarms/").json()["results"][0]["id"]
    until(lambda: api.get(f"alarms/{alarm}/").json()["explanation"])
    redis.stop()
    try:
        machine = api.post("machines/", json={"name": "fan-4"}).raise_for_status().json()["id"]

        def news():
            return [(e["topic"], e["id"]) for e in json.loads(socket.recv(30))["events"]]

        until(lambda: ("machine", machine) in news())
    finally:
        redis.start()
    hear_of(socket, [send(api, "fan-1", sounds.healthy(200))])
