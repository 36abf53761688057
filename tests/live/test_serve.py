"""`harken serve` under bad input, crashes and Ctrl-C."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import httpx
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests import sounds
from tests.live.installation import send, until


@pytest.fixture(scope="module")
def api(harken):
    api = harken.api("admin")
    sounds.write(harken.folder / "examples" / "fan-1" / "normal", sounds.healthy, range(20))
    assert harken.run("import", "examples") == "Imported 20 clips."
    until(lambda: api.get("machines/").json()["results"][0]["state"] == "normal")
    return api


def socket(harken, headers, after=""):
    return connect(f"ws://127.0.0.1:{harken.port}/ws/events/{after}", additional_headers=headers)


def are_gone(processes):
    return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


def test_the_same_clip_sent_at_once_makes_one_capture(api):
    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(lambda _: send(api, "fan-1", sounds.healthy(99)), range(8)))
    assert len(ids) == 1


@pytest.mark.parametrize(
    ("kind", "size", "signed", "status"),
    [
        ("multipart/form-data; boundary=b", 3 * 2**30, True, 413),
        ("application/json", 2 * 2**20, True, 413),
        ("multipart/form-data; boundary=b", 2 * 2**20, False, 401),
    ],
)
def test_a_body_is_refused_before_it_is_sent(harken, api, kind, size, signed, status):
    headers = {"Content-Type": kind, "Content-Length": str(size)}
    if signed:
        headers["Authorization"] = api.headers["Authorization"]
    with closing(HTTPConnection("127.0.0.1", harken.port, timeout=30)) as connection:
        connection.request("POST", "/api/v1/captures/", headers=headers)
        assert connection.getresponse().status == status


def test_a_body_of_no_stated_length_is_counted(api):
    chunks = (b" " * 2**16 for _ in range(32))
    response = api.post("machines/", content=chunks, headers={"Content-Type": "application/json"})
    assert response.status_code == 413


def test_the_socket_needs_a_login_and_this_site(harken, api):
    token = {"Authorization": api.headers["Authorization"]}
    for headers in (
        {},
        {"Authorization": "Bearer wrong"},
        {**token, "Origin": "http://localhost:1"},
    ):
        with pytest.raises(InvalidStatus, match="403"):
            socket(harken, headers)


def test_the_socket_catches_up_and_ends_with_its_token(harken, api):
    token = {"Authorization": harken.api("operator").headers["Authorization"]}
    with socket(harken, token, "?after=0") as events:
        heartbeat, missed = json.loads(events.recv(30)), json.loads(events.recv(30))
        assert (heartbeat["number"], missed["events"][0]["number"]) == (0, 1)
        harken.run("token", "operator", "--revoke")
        with pytest.raises(ConnectionClosed, match="4401"):
            until(lambda: not events.recv(30))


def test_a_run_is_cancelled_for_real(harken, api):
    [worker] = (child for child in harken.children() if child.cmdline()[-1] == "train")
    until(lambda: not worker.children())  # the first baseline's process takes a moment to end
    id = api.post("training-runs/", json={"kind": "sound", "seed": 1}).json()["id"]
    [trainer] = until(lambda: [c for c in worker.children() if c.cmdline()[-1:] == [str(id)]])
    trainer.suspend()  # so that it cannot end by itself
    api.post(f"training-runs/{id}/cancel/").raise_for_status()
    until(lambda: are_gone([trainer]))
    stored = {each.name for each in (harken.folder / "home" / "models").iterdir()}
    assert len(stored - {".served"}) == 1


def test_one_installation_is_served_once(harken):
    with pytest.raises(subprocess.CalledProcessError):
        harken.run("serve", "--port", 0)
    assert harken.is_healthy()


def test_children_that_die_are_restarted_and_pages_catch_up(harken, api, browser):
    page = harken.sign_in(browser, "admin")
    killed = harken.children()
    for child in killed:
        child.kill()
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    for seed in (100, 101):
        send(api, "fan-1", sounds.faulty(seed))
    expect(page.locator(".alarms a")).to_have_count(1)
    expect(page.get_by_text("The connection is lost")).to_be_hidden()
    until(harken.is_healthy)
    assert are_gone(killed)


def test_an_accepted_clip_survives_kill_9_and_is_scored_once(harken, api):
    before = api.get("predictions/").json()["count"]
    children = harken.children()
    [scorer] = (child for child in children if child.cmdline()[-1] == "score")
    scorer.suspend()
    ids = [send(api, "fan-1", sounds.healthy(seed)) for seed in range(200, 230)]
    harken.process.kill()
    scorer.kill()
    harken.process.wait()
    until(lambda: are_gone(children))  # the rest end with their parent

    harken.start()
    until(lambda: all(api.get(f"captures/{id}/").json()["status"] == "scored" for id in ids))
    assert api.get("predictions/").json()["count"] == before + len(ids)


def test_ctrl_c_stops_everything(harken):
    children = harken.children()
    assert harken.stop() == 0
    assert are_gone(children)
    with pytest.raises(httpx.ConnectError):
        harken.is_healthy()
