"""Which of the watched files have been taken, and which wait. On disk, however many there are."""

import math
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from harken_edge import database

SETTLE_S = 1  # that a file must lie unchanged
LONG_QUEUE = 1000  # behind more files than this, one that is live goes first
LIVE_S = 600
PAGE = 1000

SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    name BLOB PRIMARY KEY, size INTEGER, mtime_s REAL, changed_at REAL, due_at REAL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting ON files (mtime_s, name, due_at) WHERE due_at IS NOT NULL;
"""


class Entry(NamedTuple):
    name: bytes  # within the folder
    size: int
    mtime_s: float
    changed_at: float  # when it was first seen so, by the monotonic clock

    def describes(self, stat: os.stat_result) -> bool:
        return (self.size, self.mtime_s) == (stat.st_size, stat.st_mtime)


class Ledger:
    """A file that has been taken has no `due_at`. One that changes is a new recording."""

    def __init__(self, state: Path) -> None:
        # What a power cut makes it forget is taken again, under the same id.
        self._db = database.connect(state / "files.sqlite3", SCHEMA, durable=False)
        with self._db as db:  # the monotonic clock may have started afresh
            waiting = "UPDATE files SET changed_at = ?, due_at = ? WHERE due_at IS NOT NULL"
            db.execute(waiting, _from_now())

    def note(self, files: Iterable[tuple[bytes, os.stat_result]]) -> None:
        rows = [(name, stat.st_size, stat.st_mtime, *_from_now()) for name, stat in files]
        with self._db as db:
            db.executemany(
                "INSERT INTO files VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE "
                "SET size = ?2, mtime_s = ?3, changed_at = ?4, due_at = ?5 "
                "WHERE size != ?2 OR mtime_s != ?3",
                rows,
            )

    def next(self) -> Entry | None:
        """The oldest that is due."""
        waiting = "FROM files INDEXED BY waiting WHERE due_at IS NOT NULL"
        long = self._db.execute(f"SELECT 1 {waiting} LIMIT 1 OFFSET {LONG_QUEUE}").fetchone()
        live_s = [time.time() - LIVE_S] if long else []
        for since_s in (*live_s, -math.inf):
            if row := self._db.execute(
                f"SELECT name, size, mtime_s, changed_at {waiting} AND mtime_s >= ? "
                "AND due_at <= ? ORDER BY mtime_s, name LIMIT 1",
                (since_s, time.monotonic()),
            ).fetchone():
                return Entry(*row)
        return None

    def put_off(self, entry: Entry, until: float | None) -> None:
        """With no time, it has been taken. That holds only if the file is still as it was."""
        with self._db as db:
            db.execute(
                "UPDATE files SET due_at = ? WHERE name = ? AND size = ? AND mtime_s = ?",
                (until, *entry[:3]),
            )

    def forget(self, names: Iterable[bytes]) -> None:
        with self._db as db:
            db.executemany("DELETE FROM files WHERE name = ?", [(name,) for name in names])

    def names(self) -> Iterator[list[bytes]]:
        """A page at a time."""
        query, last = f"SELECT name FROM files WHERE name > ? ORDER BY name LIMIT {PAGE}", b""
        while page := [name for (name,) in self._db.execute(query, (last,))]:
            yield page
            last = page[-1]

    def waiting(self) -> int:
        return self._db.execute("SELECT count(*) FROM files WHERE due_at IS NOT NULL").fetchone()[0]


def _from_now() -> tuple[float, float]:
    now = time.monotonic()
    return now, now + SETTLE_S
