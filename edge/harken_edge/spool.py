"""What has yet to reach the server. It is on disk, it is bounded, and the worst news goes first."""

import json
import shutil
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from harken_edge import database
from harken_edge.clips import Clip

# A sound's rank: the lowest is sent first and shed last. A flagged clip's is its place in its run
# of flagged clips, so that the onset of every episode, which its alarm shows, outlasts the rest.
UNJUDGED, HEALTHY = 0, 2**31
# The server alarms on two of three in a row. Without the two normal verdicts before it, a flagged
# one that went ahead of a backlog would seem to follow the last flagged one.
CONTEXT = 2
# Deleting takes room too, so a spool that had filled its disk could never be emptied.
LEFT_FREE_BYTES, LEAST_BYTES = 32 * 10**6, 4 * 10**6

SCHEMA = """
CREATE TABLE IF NOT EXISTS verdicts (
    id TEXT PRIMARY KEY, recorded_s REAL, started INTEGER, urgent INTEGER, body TEXT
);
CREATE INDEX IF NOT EXISTS verdicts_by_time ON verdicts (recorded_s);
CREATE INDEX IF NOT EXISTS verdicts_in_turn ON verdicts (urgent DESC, recorded_s);
CREATE TABLE IF NOT EXISTS sounds (
    id TEXT PRIMARY KEY, recorded_s REAL, started INTEGER, rank INTEGER, tries INTEGER, body TEXT
);
CREATE INDEX IF NOT EXISTS sounds_in_turn ON sounds (tries, rank, recorded_s);
CREATE INDEX IF NOT EXISTS sounds_by_rank ON sounds (rank, recorded_s);
CREATE TABLE IF NOT EXISTS contents (
    id TEXT PRIMARY KEY REFERENCES sounds ON DELETE CASCADE, content BLOB
);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value);
PRAGMA foreign_keys=ON;
"""
# In the order of shedding: the table, which rows, and the count that each adds to.
SHEDDING = (
    ("sounds", f"rank = {HEALTHY} ORDER BY recorded_s", "lost_sounds"),
    ("sounds", f"rank > {UNJUDGED} ORDER BY rank DESC, recorded_s DESC", "lost_sounds"),
    ("verdicts", "urgent = 0 ORDER BY recorded_s", "lost_verdicts"),
    ("sounds", f"rank = {UNJUDGED} ORDER BY recorded_s", "lost_sounds"),
    ("verdicts", "urgent = 1 ORDER BY recorded_s", "lost_verdicts"),
)


class Sound(NamedTuple):
    clip: dict[str, Any]
    content: bytes


class Spool:
    """Each thread opens its own."""

    def __init__(self, state: Path, most_bytes: int) -> None:
        self._state, self.most_bytes = state, most_bytes
        self._db = database.connect(state / "spool.sqlite3", SCHEMA, durable=True)
        self._started = time.time_ns()  # marks what this process has added

    def add(self, clip: Clip, verdict: Mapping[str, Any] | None, rank: int | None) -> None:
        """Its verdict, if it has one, and its sound, if that has a rank."""
        row, described = (clip.id, clip.recorded_s, self._started), clip.described()
        content = b"" if rank is None else clip.sound()
        room_bytes = self.room_bytes()
        with self._db as db:
            if verdict:
                urgent = verdict["verdict"] != "normal"
                if urgent:
                    db.execute(
                        "UPDATE verdicts SET urgent = 1 WHERE id IN (SELECT id FROM verdicts "
                        "WHERE recorded_s <= ? ORDER BY recorded_s DESC, rowid DESC LIMIT ?)",
                        (clip.recorded_s, CONTEXT),
                    )
                values = *row, urgent, json.dumps({**described, **verdict})
                db.execute("INSERT OR IGNORE INTO verdicts VALUES (?, ?, ?, ?, ?)", values)
            if content:
                sound = *row, rank, json.dumps(described)
                db.execute("INSERT OR IGNORE INTO sounds VALUES (?, ?, ?, ?, 0, ?)", sound)
                db.execute("INSERT OR IGNORE INTO contents VALUES (?, ?)", (clip.id, content))
            self._shed(room_bytes)

    def verdicts(self, most: int) -> list[dict[str, Any]]:
        """The next to send, in the order of their recording."""
        rows = self._db.execute(
            "SELECT recorded_s, body FROM (SELECT rowid AS place, * FROM verdicts "
            "ORDER BY urgent DESC, recorded_s LIMIT ?) ORDER BY recorded_s, place",
            (most,),
        )
        return [_timed(*row) for row in rows]

    def delivered(self, ids: Iterable[str], refused: Iterable[str] = ()) -> None:
        """Where a refused verdict has a sound, the server will judge that instead."""
        with self._db as db:
            db.executemany("DELETE FROM verdicts WHERE id = ?", ((id,) for id in ids))
            for id in refused:
                db.execute("UPDATE sounds SET rank = ? WHERE id = ?", (UNJUDGED, id))
                self._count("lost_verdicts")

    def sound(self) -> Sound | None:
        """The next to send. None goes before its verdict, or the server would judge it itself."""
        row = self._db.execute(
            "SELECT recorded_s, body, (SELECT content FROM contents WHERE id = sounds.id) "
            "FROM sounds WHERE id NOT IN (SELECT id FROM verdicts) "
            "ORDER BY tries, rank, recorded_s LIMIT 1"
        ).fetchone()
        return row and Sound(_timed(*row[:2]), row[2])

    def uploaded(self, id: str, *, refused: bool) -> None:
        with self._db as db:
            db.execute("DELETE FROM sounds WHERE id = ?", (id,))
            if refused:
                self._count("lost_sounds")

    def put_back(self, id: str) -> None:
        """Behind the others, so that one that always fails holds up none."""
        with self._db as db:
            db.execute("UPDATE sounds SET tries = tries + 1 WHERE id = ?", (id,))

    def shift(self, since_s: float, by_s: float) -> None:
        """The clock was set: so was the time of what it has timed since this process began."""
        with self._db as db:
            for table in ("verdicts", "sounds"):
                db.execute(
                    f"UPDATE {table} SET recorded_s = recorded_s + ? "
                    "WHERE started = ? AND recorded_s >= ?",
                    (by_s, self._started, since_s),
                )

    def waiting(self) -> tuple[int, int]:
        """Verdicts, and sounds."""
        counts = "SELECT (SELECT count(*) FROM verdicts), (SELECT count(*) FROM sounds)"
        return self._db.execute(counts).fetchone()

    def unjudged(self) -> int:
        return self._one("SELECT count(*) FROM sounds WHERE rank = ?", UNJUDGED)

    def used_bytes(self) -> int:
        return self._one(
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )

    def room_bytes(self) -> int:
        """The most that it may hold, which is less on a disk that is nearly full."""
        held = self._one("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        possible = held + shutil.disk_usage(self._state).free - LEFT_FREE_BYTES
        return min(self.most_bytes, max(possible, LEAST_BYTES))

    def fact(self, name: str, otherwise: Any = 0) -> Any:
        return self._one(
            "SELECT coalesce(max(value), ?) FROM facts WHERE name = ?", otherwise, name
        )

    def note(self, **facts: object) -> None:
        with self._db as db:
            db.executemany("REPLACE INTO facts VALUES (?, ?)", facts.items())

    def _shed(self, room_bytes: int) -> None:
        for table, which, count in SHEDDING:
            one = f"DELETE FROM {table} WHERE id = (SELECT id FROM {table} WHERE {which} LIMIT 1)"
            while self.used_bytes() > room_bytes and self._db.execute(one).rowcount:
                self._count(count)

    def _count(self, name: str) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, self.fact(name) + 1))

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()[0]


def _timed(recorded_s: float, body: str) -> dict[str, Any]:
    return {**json.loads(body), "recorded_s": recorded_s}
