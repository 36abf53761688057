"""Clips from a watched folder. It is the user's: nothing in it is changed, moved or deleted."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Generator, Iterator
from itertools import islice
from pathlib import Path

from harken_edge.changes import Changes
from harken_edge.clips import Broken, Clip, printable
from harken_edge.ledger import PAGE, SETTLE_S, Entry, Heard, Ledger
from ml_core.errors import Refusal
from ml_core.language import gettext as _
from ml_core.sound import reading

PATIENCE_S = 60  # that a file which looks unfinished must lie unchanged
# A network share tells of no changes, so the folder is listed too, for a small share of the time.
LIST_EVERY_S, LISTING_SHARE = 5, 0.01
TURN_S = 0.1
FORGET_EVERY_S = 86_400
HEAD_BYTES = 2**20
HEADER_BYTES = 4096  # which a recorder may rewrite as it goes
EARLIEST_S = 366 * 86_400  # a recorder whose clock was never set says 1970


class Folder:
    keeps = True

    def __init__(self, folder: Path, state: Path) -> None:
        if not folder.is_dir() or not os.access(folder, os.R_OK | os.X_OK):
            raise Refusal(_("%s: this is not a folder that can be read") % folder)
        self.path = folder.resolve()
        self._troubles: dict[bytes, str] = {}  # by file; the folder's own has no name
        self.ledger, self.changes = Ledger(state), Changes(self.path)
        self._listing, self._listed = self.survey(), False
        self._list_at, self._spent_s, self._forget_at = 0.0, 0.0, 0.0

    @property
    def trouble(self) -> str:
        return next(iter(self._troubles.values()), "")

    def look(self) -> bool:
        self.ledger.note(self.changes.recent())
        if (start := time.monotonic()) >= self._list_at:
            for _page in self._listing:
                if time.monotonic() > start + TURN_S:
                    self._spent_s += time.monotonic() - start
                    break
            else:
                pause_s = (self._spent_s + time.monotonic() - start) / LISTING_SHARE
                self._list_at = start + max(LIST_EVERY_S, pause_s)
                self._listing, self._spent_s, self._listed = self.survey(), 0.0, True
        # Until it has seen them all, it cannot take them in order.
        return self._listed and self.ledger.next() is not None

    def waiting(self) -> int:
        return self.ledger.waiting()

    def take(self) -> Iterator[Clip | Broken]:
        while entry := self.ledger.next():
            self._troubles.pop(entry.name, None)
            if not (stat := self.changes.stat(entry.name)):
                self.ledger.forget([entry.name])
            elif not entry.describes(stat):
                self.ledger.note([(entry.name, stat)])
            else:
                yield from self._take(entry, stat)

    def _take(self, entry: Entry, stat: os.stat_result) -> Iterator[Clip | Broken]:
        name = os.fsdecode(entry.name)
        path, now = self.path / name, time.monotonic()
        patient = now < entry.changed_at + PATIENCE_S
        if patient and self.changes.is_being_written(entry.name):
            self.ledger.put_off(entry, now + SETTLE_S)
            return
        try:
            head = head_of(path)
        except OSError as error:  # no fault of the file's, so it is not given up
            words = {"name": name, "why": error.strerror}
            self._troubles[entry.name] = _("%(name)s cannot be opened: %(why)s.") % words
            self.ledger.put_off(entry, now + PATIENCE_S)
            return
        try:
            if patient and _is_unfinished(head, entry.size):
                raise Refusal
            until_s = self._heard_until_s(entry, stat, head)
            if until_s is not None:
                if patient and until_s and reading.probe(path) < until_s + reading.WINDOW_SECONDS:
                    raise Refusal
                until_s = yield from clips_of(path, name, stat, head, until_s)
                heard = Heard(entry.size, entry.mtime_s, _digest(head, entry.size), until_s)
                self.ledger.note_heard(entry.name, stat.st_ino, heard)
        except sqlite3.Error:  # the state's fault, not the file's
            raise
        except Exception as error:  # whatever a file does to its reader, the next must be taken
            if patient:
                self.ledger.put_off(entry, entry.changed_at + PATIENCE_S)
                return
            why = str(error) if isinstance(error, Refusal) else f"{name}: {error!r}"
            yield Broken(printable(why.replace(str(path), name), 500))
        self.ledger.put_off(entry, None)

    def _heard_until_s(self, entry: Entry, stat: os.stat_result, head: bytes) -> float | None:
        """How much of a recording that has grown was taken before; None if it is just as it was."""
        for heard in self.ledger.heard(entry.name, stat.st_ino):
            same = (heard.size, heard.mtime_s) == (entry.size, entry.mtime_s)
            alike = heard.digest and heard.digest == _digest(head, heard.size)
            if alike and same:
                self.ledger.note_heard(entry.name, stat.st_ino, heard)
                return None
            if alike and heard.size < entry.size:
                return heard.until_s
        return 0.0

    def survey(self) -> Iterator[None]:
        """List it, a page at a time. Now and then it forgets files that have gone."""
        files, any_there = self.changes.listing(), False
        try:
            while page := list(islice(files, PAGE)):
                self.ledger.note(found := list(filter(None, page)))
                any_there = any_there or bool(found)
                yield
            self._troubles.pop(b"", None)
        except OSError as error:
            self._troubles[b""] = _("Its folder cannot be read: %s.") % error.strerror
        # A share that is not mounted looks empty, and its files will be back.
        if any_there and self._listed and time.monotonic() >= self._forget_at:
            self._forget_at = time.monotonic() + FORGET_EVERY_S
            for names in self.ledger.names():
                self.ledger.forget(name for name in names if not self.changes.stat(name))
                yield
            self.ledger.forget_unlisted()


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def clips_of(
    path: Path, name: str, stat: os.stat_result, head: bytes, from_s: float = 0
) -> Generator[Clip | Broken, None, float]:
    """A long recording is cut as the server cuts it, and each window is a clip of its own.

    A recording ended when its file was last written. Its ids outlast a renaming.
    This returns the place in it at which it ended.
    """
    identity = hashlib.sha256(f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns}".encode() + head)
    end_s = min(stat.st_mtime, time.time()) if stat.st_mtime > EARLIEST_S else time.time()
    until_s = from_s
    for number, stretch in enumerate(reading.stretches(path, (from_s, reading.MAX_SECONDS))):
        whole = stretch.whole_s <= reading.CLIP_SECONDS and not from_s
        if whole and path.stat().st_mtime_ns != stat.st_mtime_ns:
            raise Refusal(_("%s: it changed while it was being read.") % name)
        if not whole and not number:
            reading.probe(path)  # of one that is still being copied, no part is taken yet
        part = "" if whole else " {}:{:02}".format(*divmod(round(stretch.span[0]), 60))
        if stretch.samples is None:
            yield Broken(printable(f"{name}{part}: {stretch.window().problem}", 500))
            until_s = stretch.span[1]
            continue
        if from_s and not len(stretch.samples):  # it has gained a tag, and no sound
            continue
        until_s = stretch.span[0] + len(stretch.samples) / stretch.rate_hz
        # An MP3 may state another length, and the server would take it for another sound.
        as_stated = until_s == stretch.whole_s
        yield Clip(
            id=f"{identity.hexdigest()[:28]}{number:04x}",
            name=printable(name + part, 255),
            recorded_s=end_s - stretch.whole_s + stretch.span[0],
            samples=stretch.samples,
            rate_hz=stretch.rate_hz,
            original=head if whole and as_stated and len(head) == stat.st_size else b"",
        )
    return until_s


def _digest(head: bytes, size: int) -> bytes:
    """Of the sound in a file's first `size` bytes. Silence has none: any file may begin so."""
    sound = head[HEADER_BYTES:size]
    return hashlib.sha256(sound).digest() if sound.lstrip(sound[:4]) else b""


def _is_unfinished(head: bytes, size: int) -> bool:
    """libsndfile reads half a WAV or an AIFF as a shorter clip, but its header knows better."""
    if head[:4] not in (b"RIFF", b"RIFX", b"FORM"):
        return False
    stated = 8 + int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
    return stated > size + 8 or stated < size // 2  # writers differ by a few bytes, or add a tag
