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
    name BLOB PRIMARY KEY, size INTEGER, mtime_s REAL, ctime_s REAL, changed_at REAL, due_at REAL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting ON files (mtime_s, name, due_at) WHERE due_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS heard (
    name BLOB PRIMARY KEY, inode BLOB, size INTEGER, mtime_s REAL, digest BLOB, until_s REAL
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_inode ON heard (inode);
"""


class Entry(NamedTuple):
    name: bytes  # within the folder
    size: int
    mtime_s: float
    ctime_s: float  # a copy may bring its `mtime_s` along, but never this
    changed_at: float  # when it was first seen so, by the monotonic clock

    def describes(self, stat: os.stat_result) -> bool:
        return (self.size, self.mtime_s, self.ctime_s) == _marks(stat)


class Heard(NamedTuple):
    """A file as it was when it was taken."""

    size: int
    mtime_s: float
    digest: bytes
    until_s: float  # within it


class Ledger:
    """A file that has been taken has no `due_at`. One that changes in any way is due again."""

    def __init__(self, state: Path) -> None:
        # What a power cut makes it forget is taken again, under the same id.
        self._db = database.connect(state / "files.sqlite3", SCHEMA, durable=False)
        with self._db as db:  # the monotonic clock may have started afresh
            waiting = "UPDATE files SET changed_at = ?, due_at = ? WHERE due_at IS NOT NULL"
            db.execute(waiting, _from_now())

    def note(self, files: Iterable[tuple[bytes, os.stat_result]]) -> None:
        rows = [(name, *_marks(stat), *_from_now()) for name, stat in files]
        with self._db as db:
            db.executemany(
                "INSERT INTO files VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
                "SET size = ?2, mtime_s = ?3, ctime_s = ?4, changed_at = ?5, due_at = ?6 "
                "WHERE size != ?2 OR mtime_s != ?3 OR ctime_s != ?4",
                rows,
            )

    def next(self) -> Entry | None:
        """The oldest that is due."""
        waiting = "FROM files INDEXED BY waiting WHERE due_at IS NOT NULL"
        long = self._db.execute(f"SELECT 1 {waiting} LIMIT 1 OFFSET {LONG_QUEUE}").fetchone()
        live_s = [time.time() - LIVE_S] if long else []
        for since_s in (*live_s, -math.inf):
            if row := self._db.execute(
                f"SELECT name, size, mtime_s, ctime_s, changed_at {waiting} AND mtime_s >= ? "
                "AND due_at <= ? ORDER BY mtime_s, name LIMIT 1",
                (since_s, time.monotonic()),
            ).fetchone():
                return Entry(*row)
        return None

    def put_off(self, entry: Entry, until: float | None) -> None:
        """With no time, it has been taken. That holds only if the file is still as it was."""
        with self._db as db:
            db.execute(
                "UPDATE files SET due_at = ? WHERE (name, size, mtime_s, ctime_s) = (?, ?, ?, ?)",
                (until, *entry[:4]),
            )

    def heard(self, name: bytes, inode: int) -> list[Heard]:
        """What this file may have been, under this name or another."""
        rows = self._db.execute(
            "SELECT size, mtime_s, digest, until_s FROM heard WHERE name = ? OR inode = ?",
            (name, inode.to_bytes(8)),  # a share's may be too large for SQLite's integers
        )
        return [Heard(*row) for row in rows]

    def note_heard(self, name: bytes, inode: int, heard: Heard) -> None:
        with self._db as db:
            db.execute("DELETE FROM heard WHERE inode = ?", (inode.to_bytes(8),))
            row = name, inode.to_bytes(8), *heard
            db.execute("REPLACE INTO heard VALUES (?, ?, ?, ?, ?, ?)", row)

    def forget_unlisted(self) -> None:
        """Not with the name itself, since what was heard must outlast a renaming."""
        with self._db as db:
            db.execute("DELETE FROM heard WHERE name NOT IN (SELECT name FROM files)")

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


def _marks(stat: os.stat_result) -> tuple[int, float, float]:
    return stat.st_size, stat.st_mtime, stat.st_ctime


def _from_now() -> tuple[float, float]:
    now = time.monotonic()
    return now, now + SETTLE_S
