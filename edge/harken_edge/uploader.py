"""Sending sounds, on a thread of its own, so that no verdict waits for one on a slow line."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable

from harken_edge.server import Server, Unavailable
from harken_edge.spool import Spool
from ml_core.language import gettext as _

IDLE_S, LONGEST_PAUSE_S = 0.2, 30
FAILURES_TO_REPORT = 3

log = logging.getLogger(__name__)


class Uploader:
    def __init__(self, server: Server, spool: Callable[[], Spool], online: threading.Event) -> None:
        self._server, self._open, self._online = server, spool, online
        self.trouble = ""

    def run(self) -> None:
        spool, failures = None, 0
        while self._online.wait():
            try:
                spool = spool or self._open()
                if not self.send_one(spool):
                    time.sleep(IDLE_S)
                failures, self.trouble = 0, ""
            except (Unavailable, sqlite3.Error) as error:
                failures += 1
                if failures >= FAILURES_TO_REPORT:
                    self.trouble = _("Its sounds are not getting through: %s") % error
                    log.warning("%s", self.trouble)
                time.sleep(min(2**failures, LONGEST_PAUSE_S))

    def send_one(self, spool: Spool) -> bool:
        """Say whether there was one."""
        if not (sound := spool.sound()):
            return False
        try:
            refused = self._server.upload(*sound)
        except Unavailable as error:
            if error.status:  # where there was no answer at all, this sound is not to blame
                spool.put_back(sound.clip["id"])
            raise
        if refused:
            log.warning(_("The server refused a sound: %s"), refused)
        spool.uploaded(sound.clip["id"], refused=bool(refused))
        return True
