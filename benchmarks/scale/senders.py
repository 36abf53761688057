"""Many machines that each send at a steady pace, spread evenly, and cost little to play."""

import http.client
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from threading import Event

import numpy as np

from benchmarks.scale.site import Site

CONNECTIONS = 20
Request = Callable[[int, int], tuple[str, str, bytes]]  # of a machine's turn: path, type and body


class Senders:
    def __init__(self, site: Site, every_s: float, machines: int, rounds: int = 10**6) -> None:
        self.port, self.token = site.harken.port, site.harken.run("token", "admin")
        self.every_s, self.machines, self.rounds = every_s, machines, rounds
        self.start_s = math.ceil(time.time()) + 1
        self.answers: list[tuple[int, float]] = []  # the status, and seconds since it was due
        self.stop = Event()

    def due_s(self, number: int, turn: int) -> float:
        return self.start_s + self.every_s * (turn + number / self.machines)

    @contextmanager
    def sending(self, request: Request) -> Iterator[None]:
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            lanes = [pool.submit(self._send, request, lane) for lane in range(CONNECTIONS)]
            try:
                yield
            except BaseException:
                self.stop.set()
                raise
        for lane in lanes:
            lane.result()

    def figures(self) -> dict[str, str]:
        statuses, seconds = zip(*self.answers, strict=True)
        return {
            "answers": ", ".join(
                f"{n:,} times {status}" for status, n in Counter(statuses).items()
            ),
            "answered after: p50, p95 and most": "{:.2f}, {:.2f}, {:.1f} s".format(
                *np.percentile(seconds, [50, 95, 100])
            ),
        }

    def _send(self, request: Request, lane: int) -> None:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            for turn in range(self.rounds):
                for number in range(lane, self.machines, CONNECTIONS):
                    path, content_type, body = request(number, turn)
                    if self.stop.wait((due_s := self.due_s(number, turn)) - time.time()):
                        return
                    headers = {
                        "Authorization": f"Bearer {self.token}",
                        "Content-Type": content_type,
                    }
                    connection.request("POST", f"/api/v1/{path}", body, headers)
                    (response := connection.getresponse()).read()
                    self.answers.append((response.status, time.time() - due_s))
