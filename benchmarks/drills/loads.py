"""Senders and people who keep at it, and try again until Harken takes what they have."""

import hashlib
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, Self

import httpx

from benchmarks.drills import plant
from benchmarks.drills.counting import NO_ANSWER, Ledger
from benchmarks.drills.rigs import Rig
from tests import readings, sounds
from tests.live.installation import PASSWORD, until

BATCH_S, RETRY_S = 2, 1
FAULTY_CLIPS, BREAKDOWNS_AFTER_S = 4, (0, 6, 9)  # before the fault, as it strikes, and during it
PATIENCE_S = 300

seeds = itertools.count(1000)


class Load:
    def __init__(self, rig: Rig, area: str, ledger: Ledger) -> None:
        self.rig, self.area, self.ledger = rig, area, ledger
        self.struck, self.over, self.abandoned = (threading.Event() for _ in range(3))

    def __enter__(self) -> Self:
        self.pool, fans = ThreadPoolExecutor(16), plant.breaking(self.area)
        self.workers = [
            *(self.pool.submit(self._listen, fan) for fan in plant.FANS),
            *(self.pool.submit(self._sense, pump) for pump in plant.PUMPS),
            self.pool.submit(self._look_on),
        ]
        self.breakdowns = [
            self.pool.submit(self._break_down, *each)
            for each in zip(fans, BREAKDOWNS_AFTER_S, strict=True)
        ]
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            for breakdown in () if failure else self.breakdowns:
                breakdown.result(PATIENCE_S)
            self.over.set()
            for worker in () if failure else self.workers:
                worker.result(PATIENCE_S)
        finally:
            self.over.set()
            self.abandoned.set()
            self.pool.shutdown()

    def await_recovery(self) -> float:
        """Seconds until a new clip is taken, it and all before it are scored, and all is well."""
        began = time.monotonic()
        self.send(plant.FANS[0], sounds.healthy(next(seeds)))
        owed = self.ledger.clips.keys() - self.ledger.doomed

        def recovered() -> bool:
            time.sleep(0.4)
            pages = [self.get("captures/", status=status) for status in ("queued", "failed")]
            unscored = {capture["id"] for page in pages for capture in page["results"]}
            return not unscored & owed and self.rig.harken.is_healthy()

        until(recovered, PATIENCE_S)
        return time.monotonic() - began

    def send(self, fan: str, clip: bytes, at_s: float | None = None) -> int:
        at = datetime.fromtimestamp(at_s or time.time(), UTC).isoformat()
        form = {"data": {"machine": fan, "recorded_at": at}, "files": {"file": ("a.wav", clip)}}
        id = self.insist("POST", "captures/", **form).raise_for_status().json()["id"]
        self.ledger.clips[id] = hashlib.sha256(clip).hexdigest()
        return id

    def get(self, path: str, **params: str) -> Any:
        answer = self.insist("GET", path, params={"page_size": 1000, **params})
        return answer.raise_for_status().json()

    def insist(self, method: str, path: str, **options: Any) -> httpx.Response:
        while (answer := self._ask(self.rig.api, method, path, **options)) is None:
            if self.abandoned.wait(RETRY_S):
                raise TimeoutError(path)
        return answer

    def _ask(self, client: httpx.Client, *request: str, **options: Any) -> httpx.Response | None:
        """Nothing, if it is worth asking again."""
        try:
            answer = client.request(*request, **options)
        except httpx.TransportError:
            self.ledger.note(NO_ANSWER)
            return None
        bare = answer.status_code == 503 and "Retry-After" not in answer.headers
        self.ledger.note("503 with no Retry-After" if bare else str(answer.status_code))
        return None if answer.is_server_error else answer

    def _ticks(self, every_s: float) -> Iterator[float]:
        """One that has fallen behind catches up, as a sender with a spool does."""
        for due_s in itertools.count(time.time(), every_s):
            if self.over.wait(max(due_s - time.time(), 0)):
                return
            yield due_s

    def _listen(self, fan: str) -> None:
        for at_s in self._ticks(1):
            self.send(fan, sounds.healthy(next(seeds)), at_s)

    def _sense(self, pump: str) -> None:
        sent = self.ledger.rows.setdefault(pump, {})
        for at_s in self._ticks(BATCH_S):
            start_s = max(sent, default=int(at_s) - 1) + 1
            table = readings.pump(start_s, max(int(at_s) - start_s, 0) + 1)
            body = {"machine": pump, "rows": readings.records(table)}
            self.insist("POST", "readings/", json=body).raise_for_status()
            sent.update(
                zip(itertools.count(start_s), table.columns(sorted(table.channels)).tolist())
            )

    def _look_on(self) -> None:
        with httpx.Client(base_url=self.rig.harken.url, timeout=60) as browser:
            form = browser.get("/", follow_redirects=True)
            login = {"username": "admin", "password": PASSWORD}
            browser.post(form.url, data=login | {"csrfmiddlewaretoken": form.cookies["csrftoken"]})
            while not self.over.wait(3):
                self._ask(browser, "GET", "/")

    def _break_down(self, fan: str, after_s: float) -> None:
        """It sounds faulty, and someone confirms its alarm, but not before the drill's fault."""
        time.sleep(after_s)
        self.ledger.broken.append(fan)
        for _ in range(FAULTY_CLIPS):
            self.send(fan, sounds.faulty(next(seeds)))
            time.sleep(0.5)
        while not self.abandoned.wait(1):
            alarms = self.get("alarms/", machine=fan)["results"]
            if self.struck.is_set() and (ids := [a["id"] for a in alarms if not a["problem"]]):
                answer = self.insist("POST", f"alarms/{ids[0]}/reviews/", json=CONFIRMATION)
                if answer.status_code != 409:  # an earlier try was taken, and its answer lost
                    answer.raise_for_status()
                self.ledger.reviewed.append(ids[0])
                return


CONFIRMATION = {"decision": "confirm"}
Fault = Callable[[Rig, Load], None]
