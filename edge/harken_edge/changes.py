"""Finding a folder's sound files: by listing it, and at once where the kernel tells of them."""

import logging
import os
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from ml_core.folders import SOUND_SUFFIXES, UNREADABLE_SUFFIXES
from ml_core.language import gettext as _

SUFFIXES = tuple(os.fsencode(suffix) for suffix in SOUND_SUFFIXES | UNREADABLE_SUFFIXES)
MOST_PENDING = 100_000  # the next listing finds the rest
File = tuple[bytes, os.stat_result]

log = logging.getLogger(__name__)


class Changes(events.FileSystemEventHandler):
    """Files are named by their path within the folder, as bytes. Hidden ones are passed over."""

    def __init__(self, folder: Path) -> None:
        self._root = os.path.join(os.fsencode(folder), b"")  # noqa: PTH118
        self._pending: set[bytes] = set()
        self._open: Counter[bytes] = Counter()  # a reader may come and go while it is written
        self._written: set[bytes] = set()
        self.observer = Observer()
        try:
            self.observer.schedule(self, str(folder), recursive=True)
            self.observer.start()
        except OSError as error:  # the kernel watches only so many folders
            log.warning(_("New files will be found only by listing the folder: %s"), error)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        name = os.fsencode(event.dest_path or event.src_path).removeprefix(self._root)
        if event.is_directory or not _is_sound(name):
            return
        if isinstance(event, events.FileOpenedEvent):
            self._open[name] += 1
            return
        if isinstance(event, events.FileClosedNoWriteEvent):
            self._open -= Counter([name])
            return
        if not isinstance(event, events.FileModifiedEvent):
            self._written.discard(name)
            if not isinstance(event, events.FileCreatedEvent):
                del self._open[name]
        elif name in self._open:  # a change of its times alone comes with no opening
            self._written.add(name)
        if len(self._pending) < MOST_PENDING:
            self._pending.add(name)

    def is_being_written(self, name: bytes) -> bool:
        return name in self._written

    def recent(self) -> list[File]:
        names = [self._pending.pop() for _each in range(len(self._pending))]
        return [(name, found) for name in names if (found := self.stat(name))]

    def listing(self, within: bytes = b"") -> Iterator[File | None]:
        """With None for whatever else is there, so that the caller can pause."""
        with os.scandir(self._root + within) as entries:
            for entry in entries:
                name = within + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    yield (name, found) if _is_sound(name) and (found := self.stat(name)) else None
                elif not entry.name.startswith(b"."):
                    with suppress(OSError):  # such as lost+found
                        yield from self.listing(name + b"/")

    def stat(self, name: bytes) -> os.stat_result | None:
        """Of a plain file that is there."""
        with suppress(OSError):
            found = os.stat(self._root + name)  # noqa: PTH116
            return found if stat.S_ISREG(found.st_mode) else None
        return None


def _is_sound(name: bytes) -> bool:
    return name.lower().endswith(SUFFIXES) and b"/." not in b"/" + name
