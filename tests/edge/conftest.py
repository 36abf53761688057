"""An agent in the test's own process. Its requests are real, and Django's client answers them."""

import itertools
import os
import time
from urllib.parse import urlsplit

import pytest
import urllib3
from django.test import Client

from detection.alarms import EXPLAIN
from harken_edge import agent, ledger
from harken_edge.folder import Folder
from harken_edge.server import Server
from ml_core.examples import MIN_HEALTHY
from plant import keys
from tests import sounds


class Line:
    """`up` may be False, or "one way", where the server acts and its answer is lost."""

    def __init__(self):
        self.up, self.calls, self.tamper = True, [], lambda route, content: content

    def urlopen(self, method, url, body=None, headers=None, **_options):
        if self.up:
            route, headers = urlsplit(url).path.split("/")[-2], dict(headers)
            self.calls.append(route)
            kind = headers.pop("Content-Type", "")
            answer = Client().generic(method, url, body or b"", kind, headers=headers)
        if self.up is not True:
            raise urllib3.exceptions.ProtocolError("the line is down")
        return urllib3.HTTPResponse(self.tamper(route, answer.content), status=answer.status_code)


class Station:
    def __init__(self, folder, token, work):
        self.watch, self.state = folder / "watch", folder / "state"
        self.token, self.work, self.line = token, work, Line()
        self.seeds, self.agent = itertools.count(2000), None
        self.watch.mkdir()
        self.state.mkdir()

    def start(self, machine="fan-1", spool_bytes=10**8):
        self.stop()
        server = Server("http://testserver", self.token, machine)
        server._pool.urlopen = self.line.urlopen
        self.agent = agent.Agent(server, Folder(self.watch, self.state), self.state, spool_bytes)

    def stop(self):
        if self.agent:
            self.agent.source.changes.observer.stop()

    def record(self, *makes, ago_s=0):
        """Clips that follow each other, of which the last ended `ago_s` ago."""
        paths = []
        for place, make in enumerate(makes):
            # Moved in whole, or `run` could end before the kernel has said that it is closed.
            (path := self.watch.with_name(f"{(seed := next(self.seeds))}.wav")).write_bytes(
                make(seed)
            )
            end_s = time.time() - ago_s - 3 * (len(makes) - 1 - place)
            os.utime(path, (end_s, end_s))
            paths.append(path.rename(self.watch / path.name))
        return paths

    def run(self, *, sounds=True):
        """Until it has nothing more to do, and the workers have not either."""
        for _round in range(3):
            self.agent._retry_at = self.agent.source._list_at = 0
            self.agent._reported_at -= agent.HEARTBEAT_S
            while self.agent.turn():
                pass
            while sounds and self.line.up is True and self.agent.online.is_set():
                if not self.agent.uploader.send_one(self.agent.spool):
                    break
            self.work(skip=[EXPLAIN])


@pytest.fixture
def watched(machine, teach, work):
    """With the least that makes a baseline, which is quicker."""
    teach(sounds.healthy, range(MIN_HEALTHY), "normal")
    work(skip=[EXPLAIN])
    return machine


@pytest.fixture
def station(machine, people, work, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "SETTLE_S", 0)
    station = Station(tmp_path, keys.issue("agent", [machine], by=people["admin"])[1], work)
    station.start()
    yield station
    station.stop()
