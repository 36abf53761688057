"""100 microphones that each send a clip every ten seconds, with 50 pages open."""

import io
import itertools
import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import Any

import httpx
import numpy as np
import soundfile
from websockets.sync.client import connect

from benchmarks import scratch
from benchmarks.scale.senders import Senders
from benchmarks.scale.site import Site
from harken.demo import cast
from ml_core.results import Kind
from tests.live.installation import chromium, send, until

MACHINES, EVERY_S, SOCKETS, ALARMS = 100, 10, 50, 25
LEARNED_CLIPS = 20
FETCH_EVERY_S = 2  # as a page does while scores keep coming


@dataclass(frozen=True)
class Clips:
    """Real ones, as WAV. No two that it gives have the same bytes."""

    healthy: list[bytes]
    faulty: list[bytes]

    numbers = itertools.count()

    @classmethod
    def of(cls, player: cast.Player) -> "Clips":
        healthy = [_wav(each.source) for each in player.healthy[:LEARNED_CLIPS]]
        return cls(healthy, [_wav(each.source) for each in player.faulty])

    @classmethod
    def marked(cls, clip: bytes) -> bytes:
        """In the lowest byte of its last three samples."""
        marked = bytearray(clip)
        marked[-6::2] = next(cls.numbers).to_bytes(3)
        return bytes(marked)


def players(data: Path) -> list[cast.Player]:
    return cast.of(data / "mimii", Kind.SOUND)


def name(number: int) -> str:
    return f"microphone-{number}"


def commission(data: Path) -> None:
    """Each plays one of MIMII's machines. The first of each is also given labelled faults."""
    from feedback.imports import importing

    work, cast_ = scratch.worker(), players(data)
    for number in range(MACHINES):
        player = cast_[number % len(cast_)]
        faults = [e for e in player.taught if e not in player.healthy] * (number < len(cast_))
        for examples in filter(None, (player.healthy[:LEARNED_CLIPS], faults)):
            importing.import_examples([replace(e, machine=name(number)) for e in examples], by=None)
            work()


def measure(site: Site, data: Path) -> dict[str, str]:
    clips, api = [Clips.of(each) for each in players(data)], site.harken.client("admin")
    worst = [_worst(api, name(number), own.faulty) for number, own in enumerate(clips)]
    senders, unused = Senders(site, EVERY_S, MACHINES), itertools.cycle(range(MACHINES))
    taught, seeds, runs = [name(n) for n in range(len(clips))], itertools.count(1), []

    def request(number: int, turn: int) -> tuple[str, str, bytes]:
        healthy = clips[number % len(clips)].healthy
        files = {"file": ("a.wav", Clips.marked(healthy[turn % len(healthy)]))}
        encoded = httpx.Request("POST", "/", data={"machine": name(number)}, files=files)
        return "captures/", encoded.headers["Content-Type"], encoded.read()

    def keep_training() -> None:
        def status() -> str:
            return api.get(f"training-runs/{runs[-1]}/").json()["status"]

        if not runs or status() != "running":
            body = {"kind": "sound", "machines": taught, "seed": next(seeds)}
            runs.append(api.post("training-runs/", json=body).raise_for_status().json()["id"])
            until(lambda: status() == "running", 300)

    figures = {}
    with chromium() as browser, senders.sending(request):
        page = site.harken.sign_in(browser, "admin")
        cookies = {each["name"]: each["value"] for each in page.context.cookies()}
        situations: dict[str, tuple[Callable[[], None], bool]] = {
            "with open sockets": (lambda: None, False),
            "while training": (keep_training, False),
            "while training, and each socket's page refreshes": (keep_training, True),
        }
        for situation, (prepare, fetching) in situations.items():
            with _listeners(site, cookies, fetching):
                time.sleep(EVERY_S)
                before, began, seconds = site.processor_s(), time.time(), []
                for number in itertools.islice(unused, ALARMS):
                    prepare()
                    seconds.append(_alarm(page, api, name(number), worst[number % len(clips)]))
                spent, spent_s = site.processor_s() - before, time.time() - began
            spread = "{:.2f}, {:.2f} s".format(*np.percentile(seconds, [50, 95]))
            figures[f"upload to alarm on screen, p50 and p95 of {ALARMS}, {situation}"] = spread
            figures[f"cores busy {situation}"] = site.shares(spent, spent_s)
        senders.stop.set()
    return senders.figures() | figures


def _worst(api: httpx.Client, machine: str, faulty: list[bytes]) -> bytes:
    """Sent as if long ago, and so to no effect but a score."""
    ids = [send(api, machine, clip, recorded_at="2020-01-01T00:00:00Z") for clip in faulty]
    until(lambda: not api.get("captures/?status=queued").json()["count"])
    for alarm in api.get("alarms/", params={"machine": machine}).json()["results"]:
        api.post(f"alarms/{alarm['id']}/close/", json={"note": "Measured."})
    return faulty[np.argmax([api.get(f"captures/{id}/").json()["score"] for id in ids])]


def _alarm(page: Any, api: httpx.Client, machine: str, clip: bytes) -> float:
    """From the start of the upload that completes the on-delay."""
    shown = "name => document.querySelector('.alarms')?.innerText.split(/\\s/).includes(name)"
    send(api, machine, Clips.marked(clip))
    time.sleep(0.5)
    started = time.perf_counter()
    send(api, machine, Clips.marked(clip))
    page.wait_for_function(shown, arg=machine, polling=20, timeout=120_000)
    seconds = time.perf_counter() - started
    alarm = api.get("alarms/", params={"machine": machine}).json()["results"][0]
    api.post(f"alarms/{alarm['id']}/close/", json={"note": "Measured."}).raise_for_status()
    time.sleep(1)
    return seconds


@contextmanager
def _listeners(site: Site, cookies: dict[str, str], fetching: bool) -> Iterator[None]:
    """All the sockets but the browser's own."""
    stop, cookie = Event(), {"Cookie": "; ".join(f"{k}={v}" for k, v in cookies.items())}

    def listen(number: int) -> None:
        url, due_s = site.harken.url, time.time() + FETCH_EVERY_S * number / SOCKETS
        address = f"{url.replace('http', 'ws')}/ws/events/"
        with connect(address, additional_headers=cookie) as socket, httpx.Client() as client:
            while not stop.is_set():
                if json.loads(socket.recv())["events"] and fetching and time.time() > due_s:
                    client.get(url, headers=cookie, timeout=120).raise_for_status()
                    due_s = time.time() + FETCH_EVERY_S

    with ThreadPoolExecutor(SOCKETS) as pool:
        listening = [pool.submit(listen, number) for number in range(1, SOCKETS)]
        try:
            yield
        finally:
            stop.set()
    for each in listening:
        each.result()


def _wav(path: Path) -> bytes:
    soundfile.write(wav := io.BytesIO(), *soundfile.read(path, dtype="int16"), format="WAV")
    return wav.getvalue()
