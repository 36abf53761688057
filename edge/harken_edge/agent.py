"""The agent's round: take clips, judge them, spool the results, and report."""

import json
import logging
import platform
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harken_edge import __version__, spool
from harken_edge.clips import Broken, Clip, Source, printable
from harken_edge.clock import Clock
from harken_edge.judge import Judge
from harken_edge.server import NOT_FOR_THIS_AGENT, Server, Unavailable
from harken_edge.spool import Spool
from harken_edge.uploader import Uploader
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.results import FLAGGED, Verdict
from ml_core.sound import exported
from ml_core.sound.reading import CLIP_SECONDS

BATCH = 50  # clips in a round, and verdicts in a report
IDLE_S = 0.2
HEARTBEAT_S = 30
FRESH_S = 1  # the oldest that its word of the live version may be, when it judges a clip
LONGEST_PAUSE_S = 10  # between tries of a server that is away
SAMPLE_EVERY_S = 3600
CROWDED = 0.8  # of the spool
COUNTS = ("broken", "lost_sounds", "lost_verdicts")

log = logging.getLogger(__name__)


class Agent:
    def __init__(self, server: Server, source: Source, state: Path, spool_bytes: int) -> None:
        self.server, self.source, self.clock = server, source, Clock()
        self.spool, self.judge = Spool(state, spool_bytes), Judge(state / "models", server.model)
        self.online = threading.Event()
        self.uploader = Uploader(server, lambda: Spool(state, spool_bytes), self.online)
        self._taking: Iterator[Clip | Broken] | None = None
        self._flagged_run = 0
        self._reported_at, self._retry_at, self._pause_s = -float(HEARTBEAT_S), 0.0, 0.0
        self._told: dict[str, Any] = {}
        self._logged: dict[str, str] = {}
        self._disk_trouble = ""
        # Under another name it may be another machine, which only the server can tell.
        self._accepted = self.spool.fact("machine", None) == server.machine
        self._assignment = json.loads(self.spool.fact("assignment", "{}"))
        if self._accepted:
            self.judge.follow(self._assignment, offline=True)

    def run(self) -> None:
        threading.Thread(target=self.uploader.run, daemon=True).start()
        while True:
            if not self.turn():
                time.sleep(IDLE_S)

    def turn(self) -> bool:
        """Say whether there may be more to do at once."""
        taken = 0
        try:
            self._follow_the_clock()
            if (self.source.look() or self._taking) and self._has_room():
                self._report(if_older_s=FRESH_S)
                taken = 0 if self.judge.expecting else self._take()
            if taken:
                self._disk_trouble = ""
        except (sqlite3.Error, OSError) as error:  # a full disk, which sending may cure
            self._taking = None
            self._disk_trouble = _("Its state cannot be written: %s") % error
        self._log("disk", self._disk_trouble)
        self._log("source", self.source.trouble)
        try:
            return self._report(FRESH_S if self.judge.expecting else HEARTBEAT_S) or taken > 0
        except (sqlite3.Error, OSError) as error:
            self._disk_trouble = _("Its state cannot be written: %s") % error
            self._retry_at = time.monotonic() + LONGEST_PAUSE_S
            return False

    def _has_room(self) -> bool:
        """Files that it cannot judge stay put, sooner than be shed or sent needlessly."""
        if self.judge.version or not self.source.keeps:
            return True
        unjudged = self.spool.unjudged()
        if unjudged and self.spool.used_bytes() > CROWDED * self.spool.room_bytes():
            return False
        return unjudged < BATCH or not self.online.is_set()

    def _take(self) -> int:
        self._taking = self._taking or self.source.take()
        for count in range(BATCH):
            if not self._has_room():
                return count
            if not (clip := next(self._taking, None)):
                self._taking = None
                return count
            if isinstance(clip, Broken):
                log.warning("%s", clip.why)
                self.spool.note(broken=self.spool.fact("broken") + 1, last_broken=clip.why)
            else:
                self._spool(clip)
        return BATCH

    def _spool(self, clip: Clip) -> None:
        self._follow_the_clock()
        if not (verdict := self.judge.verdict(clip)):
            self.spool.add(clip, None, spool.UNJUDGED)
            return
        self._flagged_run = self._flagged_run + 1 if verdict["verdict"] in FLAGGED else 0
        due = abs(time.time() - self.spool.fact("sampled_s", -SAMPLE_EVERY_S)) >= SAMPLE_EVERY_S
        if due and verdict["verdict"] == Verdict.NORMAL:
            self.spool.add(clip, verdict, spool.HEALTHY)
            self.spool.note(sampled_s=time.time())
        else:
            self.spool.add(clip, verdict, self._flagged_run or None)

    def _follow_the_clock(self) -> None:
        since_s = self.clock.started_s - CLIP_SECONDS
        if step_s := self.clock.step():
            self.spool.shift(since_s, step_s)

    def _report(self, if_older_s: float) -> bool:
        """Call, if it has news or its last call is that old. Say whether it sent verdicts."""
        if (now := time.monotonic()) < self._retry_at:
            return False
        verdicts, age_s = self.spool.verdicts(BATCH), now - self._reported_at
        if not verdicts and age_s < min(if_older_s, FRESH_S):
            return False
        standing = self._standing(sending=len(verdicts))
        if not verdicts and age_s < if_older_s and not self._has_news(standing):
            return False
        try:
            answer = self.server.report({**standing, "clock_s": time.time(), "verdicts": verdicts})
            self._reported_at, self._told = now, standing
            self.spool.delivered((verdict["id"] for verdict in verdicts), answer["refused"])
            self.online.set()
            self._heed(answer)
        except Unavailable as error:
            if error.status in NOT_FOR_THIS_AGENT and not self._accepted:
                raise Refusal(f"{self.server.url}: {error}") from None
            self.online.clear()
            self._pause_s = min(2 * self._pause_s + 0.5, LONGEST_PAUSE_S)
            self._retry_at, self._told = time.monotonic() + self._pause_s, {}
            self._log("server", _("Spooling until the server takes it: %s") % error)
            return False
        self._pause_s = 0
        self._log("server", _("Connected to %s") % self.server.url, logging.INFO)
        return bool(verdicts)

    def _standing(self, sending: int) -> dict[str, Any]:
        verdicts, sounds = self.spool.waiting()
        troubles = self._disk_trouble, self.source.trouble, self.judge.trouble
        return {
            "known_as": self._assignment.get("machine"),
            "host": printable(platform.node(), 100),
            "release": __version__,
            "code": exported.fingerprint(),
            "version": self.judge.version,
            "trouble": printable(" ".join(filter(None, (*troubles, self.uploader.trouble))), 500),
            "waiting_files": self.source.waiting(),
            "waiting_verdicts": verdicts - sending,
            "waiting_sounds": sounds,
            "last_broken": self.spool.fact("last_broken", ""),
            **{name: self.spool.fact(name) for name in COUNTS},
        }

    def _has_news(self, standing: dict[str, Any]) -> bool:
        """A file that is being written is none, or every clip would cost one more call."""
        few = {"waiting_files": min(self._told.get("waiting_files", 0), standing["waiting_files"])}
        return standing | few != self._told

    def _heed(self, answer: dict[str, Any]) -> None:
        for why in set(answer["refused"].values()):
            log.warning(_("The server refused a verdict: %s"), why)
        assignment = answer["assignment"]
        if assignment != self._assignment or not self._accepted:
            self.spool.note(machine=self.server.machine, assignment=json.dumps(assignment))
            self._assignment, self._accepted = assignment, True
        wrong = _("This computer's clock is about %+d min off the server's.")
        self._log("clock", wrong % (error_s / 60) if (error_s := answer["clock_error_s"]) else "")
        other = _(
            "The server is of another release, so every sound is sent. Install the same here."
        )
        self._log("release", other if assignment["code"] != exported.fingerprint() else "")
        self.judge.follow(assignment)

    def _log(self, topic: str, message: str, level: int = logging.WARNING) -> None:
        """Once, however long it stays true."""
        if message and message != self._logged.get(topic):
            log.log(level, "%s", message)
        self._logged[topic] = message
